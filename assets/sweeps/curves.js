// One setting: a sensitivity curve with its band for each arm. It gives the points that can be chosen.

import { number, ticks } from "../common/format.js";
import { drawAcross, drawCross, drawUpward } from "./axes.js";

const MARGIN = { left: 62, right: 8, top: 10, bottom: 42 };
const INSET = 20; // keeps the first and last points off the edges

/** In round steps, and only ever wider while scores come in, so that the curves do not jump about. */
function valueRange(bands, before) {
  const values = bands.flat().flatMap(([mean, low, high]) => (mean === null ? [] : [[mean, low ?? mean, high ?? mean]]));
  if (!values.length) return null;
  const [least, most] = [Math.min, Math.max].map((extreme) => extreme(...values.map(([mean]) => mean)));
  const reach = (most - least) / 2 || Infinity; // a very wide band may run off the chart rather than flatten it
  const low = Math.max(Math.min(...values.map((band) => band[1])), least - reach);
  const high = Math.min(Math.max(...values.map((band) => band[2])), most + reach);
  const pad = (high - low) * 0.04 || Math.abs(high) * 0.1 || 1;
  const step = 10 ** Math.floor(Math.log10(high - low + 2 * pad)) / 10;
  const range = [Math.floor((low - pad) / step) * step, Math.ceil((high + pad) / step) * step];
  return before ? [Math.min(range[0], before[0]), Math.max(range[1], before[1])] : range;
}

export function drawCurves(gfx, plot, { axes: [axis], arms, score }, { bands, failed, best }) {
  const { theme } = gfx;
  const [left, top, right, bottom] = [MARGIN.left, MARGIN.top, plot.surface.width - MARGIN.right, plot.surface.height - MARGIN.bottom];
  const running = plot.app.sweep.status.state === "running";
  plot.range = valueRange(bands, running && plot.range);
  const [low, high] = plot.range ?? [0, 1];
  const px = (share) => left + INSET + share * (right - left - 2 * INSET);
  const py = (value) => Math.min(Math.max(bottom - ((value - low) / (high - low)) * (bottom - top), -1e4), 1e4);

  const levels = ticks(low, high, (bottom - top) / 55);
  for (const level of levels) gfx.line([[left, py(level)], [right, py(level)]], theme.line);
  gfx.line([[left, bottom], [right, bottom]], theme.wall);
  drawAcross(gfx, axis, px, bottom, [left, right]);
  drawUpward(gfx, { title: score, ticks: plot.range ? levels.map((level) => [level, number(level, 4)]) : [] }, py, left, [top, bottom], 8);
  if (!plot.range && !failed.flat().some(Boolean)) {
    gfx.text(running ? "Training…" : "Press Run sweep to fill in the curves.", (left + right) / 2, (top + bottom) / 2, { size: 14, halo: theme.paper });
  }

  const order = axis.places.map((_, point) => point).sort((a, b) => axis.places[a] - axis.places[b]);
  const radius = Math.min(Math.max((right - left) / order.length / 4, 1.5), 4.5);
  const byArm = arms.map((_, arm) => {
    const apart = axis.ordered ? 0 : (arm - (arms.length - 1) / 2) * 14; // choices have no line, so arms stand side by side
    return order.filter((point) => bands[arm][point][0] !== null || failed[arm][point]).map((point) => {
      const [mean, under, over] = bands[arm][point];
      const y = mean === null ? bottom - 9 - 12 * arm : py(mean);
      return { arm, point, x: px(axis.places[point]) + apart, y, known: mean !== null, under: py(under ?? mean), over: py(over ?? mean) };
    });
  });

  gfx.clipped(left, top, right - left, bottom - top, () => {
    byArm.forEach((marks, arm) => {
      const known = marks.filter((mark) => mark.known);
      const edge = (name) => known.map((mark) => [mark.x, mark[name]]);
      if (axis.ordered && known.length > 1) {
        gfx.faded(0.2, () => gfx.polygon([...edge("under"), ...edge("over").reverse()], theme.arms[arm]));
        gfx.line(edge("y"), theme.arms[arm], 2.2);
      } else {
        for (const { x, under, over } of known) gfx.faded(0.35, () => gfx.line([[x, under], [x, over]], theme.arms[arm], 5));
      }
    });
  });
  for (const mark of byArm.flat()) {
    const { arm, point, x, y } = mark;
    const colour = theme.arms[arm];
    if (plot.isChosen(mark)) gfx.faded(0.3, () => gfx.disc(x, y, 14, colour));
    if (failed[arm][point]) drawCross(gfx, x, y, colour);
    else gfx.disc(x, y, radius, colour, theme.paper, 1.2);
    if (point === best[arm]) gfx.disc(x, y, 8.5, null, colour, 1.8);
  }
  for (const { arm, point, x, y } of byArm.flat().filter((mark) => mark.known && plot.isChosen(mark))) {
    const [label, across, down] = [number(bands[arm][point][0]), Math.min(x, right - 26), y + (y < top + 40 ? 28 : -28)];
    const width = gfx.measure(label) + 16;
    gfx.box(across - width / 2, down - 11, width, 22, theme.text, 6);
    gfx.text(label, across, down + 1, { size: 13, weight: 700, colour: theme.paper });
  }
  return byArm.flat();
}
