// A tuning's trials: each one's score against the time at which it ended. It gives the points that can be chosen.

import { number, ticks } from "../common/format.js";
import { drawAcross, drawCross, drawUpward } from "./axes.js";

const MARGIN = { left: 62, right: 14, top: 10, bottom: 42 };
const BELOW = 18; // the strip for trials that have no score, or one far below the others

/** A few very low scores would flatten all the others. */
function valueRange(scores) {
  if (!scores.length) return null;
  const sorted = scores.toSorted((a, b) => a - b);
  const [quartile, most] = [sorted[Math.floor(sorted.length / 4)], sorted.at(-1)];
  const least = sorted.find((score) => score >= quartile - (2 * (most - quartile) || Infinity));
  const pad = (most - least) * 0.06 || Math.abs(most) * 0.1 || 1;
  return [least - pad, most + pad];
}

export function drawTrials(gfx, plot, { seconds }, { trials }) {
  const { theme } = gfx;
  const [left, top, right, bottom] = [MARGIN.left, MARGIN.top, plot.surface.width - MARGIN.right, plot.surface.height - MARGIN.bottom];
  const range = valueRange(trials.flatMap(({ score }) => score ?? []));
  const [low, high] = range ?? [0, 1];
  const latest = trials.at(-1)?.ended ?? 0;
  const end = plot.app.sweep.status.state === "finished" && latest ? 1.03 * latest : Math.max(seconds, latest);
  const px = (time) => left + (time / end) * (right - left);
  const py = (score) => (score === null || score < low ? bottom - BELOW / 2 : bottom - BELOW - ((score - low) / (high - low)) * (bottom - BELOW - top));

  const levels = ticks(low, high, (bottom - top) / 55);
  for (const level of levels) gfx.line([[left, py(level)], [right, py(level)]], theme.line);
  gfx.line([[left, bottom], [right, bottom]], theme.wall);
  const labelled = (values) => values.map((value) => [value, number(value, 4)]);
  drawAcross(gfx, { title: "Seconds", ticks: labelled(ticks(0, end, (right - left) / 90)) }, px, bottom, [left, right]);
  drawUpward(gfx, { title: "Greedy return", ticks: range ? labelled(levels) : [] }, py, left, [top, bottom], 8);
  if (trials.some(({ score }) => score === null || score < low)) gfx.text("lower", left - 6, bottom - BELOW / 2, { align: "right" });
  if (!trials.length) {
    const running = plot.app.sweep.status.state === "running";
    gfx.text(running ? "Trying the presets…" : "Press Tune to search for good settings.", (left + right) / 2, (top + bottom) / 2, { size: 14, halo: theme.paper });
  }

  const marks = trials.map((trial) => ({ ...trial, x: px(trial.ended), y: py(trial.score) }));
  const best = [];
  for (const { kind, x, y } of marks) {
    const before = best.at(-1)?.[1];
    if (before !== undefined) best.push([x, before]);
    if (kind === "complete" && !(before <= y)) best.push([x, y]);
  }
  if (best.length > 1) gfx.line(best, theme.muted, 1.5);
  const radius = marks.length > 150 ? 3.2 : 4.5;
  for (const mark of marks) {
    const { x, y, kind } = mark;
    const colour = theme.arms[mark.arm];
    if (plot.isChosen(mark)) gfx.faded(0.3, () => gfx.disc(x, y, 14, colour));
    if (kind === "complete") gfx.disc(x, y, radius, colour, theme.paper, 1.2);
    else if (kind === "pruned") gfx.disc(x, y, radius - 1, null, colour, 1.4);
    else if (kind === "repeat") gfx.box(x - 4, y - 4, 8, 8, colour, 1, theme.paper);
    else drawCross(gfx, x, y, colour);
  }
  for (const { x, y } of marks.filter((mark) => mark.isWinner)) gfx.disc(x, y, 9.5, null, theme.text, 2);
  return marks;
}
