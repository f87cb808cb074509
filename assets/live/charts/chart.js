// A line chart with bands. A series is { x, band, colour, name, dash, raw, loops, old }.
// A band is a row of values, optionally followed by a low and a high row. `old` marks a curve of the previous run.

import { Surface } from "../../common/dom.js";
import { compact, count, number, ticks } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";
import { legible } from "../../common/theme.js";
import { axisFor } from "./axis.js";
import { smoothed } from "./smoothing.js";

const MARGIN = { left: 38, right: 12, top: 8, bottom: 30 };
const LEVEL_DASH = [7, 4];
const LABEL_HEIGHT = 13;
const FEW_POINTS = 12; // of a line that is seldom measured, each is marked, so that the gaps are not taken for a trend

/** [x, middle, low, high] for each measured point. */
function pointsOf({ x, band }) {
  const n = x.length;
  const points = Array.from(x, (at, index) => [at, band[index], band[n + index] ?? band[index], band[2 * n + index] ?? band[index]]);
  return points.filter(([, middle]) => Number.isFinite(middle));
}

const isSparse = ({ x, points, old }) => !old && points.length > 0 && points.length <= Math.min(FEW_POINTS, x.length / 4);

function previousRunName({ previous_curves, curves }) {
  if (previous_curves[0].branched) return "original run";
  if (previous_curves[0].reloaded) return "before the reload";
  return previous_curves.length > 1 || previous_curves[0].title === curves[0].title ? "previous run" : `previous run: ${previous_curves[0].title}`;
}

/** Why a chart is empty, if there is room to say it. */
export function drawPlaceholder(gfx, words, x, y, room) {
  const width = gfx.measure(words, { size: 13 }) + 8;
  if (width > room) return;
  gfx.box(x - width / 2, y - 9, width, 18, gfx.theme.paper);
  gfx.text(words, x, y, { size: 13 });
}

function describeLine({ name, points }, unit) {
  const [[, first], [at, last]] = [points[0], points.at(-1)];
  return `${name}: from ${number(first)} to ${number(last)} at ${unit} ${count(at)}`;
}

/** An axis of steps grows with the run, since learning may end early. Beside a previous run it spans the whole budget. */
function axisEnd(lines, budget, unit) {
  const reached = Math.max(0, ...lines.map(({ x, old }) => (old ? 0 : (x.at(-1) ?? 0))));
  const grows = budget && unit === "step" && !lines.some(({ old }) => old);
  return Math.max(reached, grows ? Math.min(Math.max(1.3 * reached, budget / 10), budget) : (budget ?? 10));
}

export class Chart {
  constructor(app, label) {
    this.app = app;
    this.surface = new Surface(label, () => this.draw());
    const point = (x) => {
      this.pointer = x;
      this.draw();
    };
    Object.assign(this.surface.canvas, { onpointermove: (event) => point(this.surface.locate(event)[0]), onpointerleave: () => point(undefined) });
  }

  show(content) {
    const { curves = [], previous_curves = [] } = this.app.run;
    const lines = content.series.map((series) => {
      // After branching, the original run keeps its algorithm's colour.
      const arm = previous_curves.length > 1 ? previous_curves.findIndex(({ x, branched }) => branched && x === series.x) : -1;
      const points = smoothed(pointsOf(series), series.raw ? 0 : this.app.ui.smoothing, series.x.length);
      return { ...series, colour: this.app.theme.arms[arm] ?? series.colour, points };
    });
    const valuesOf = (wantsOld) => lines.filter(({ points, old }) => points.length && Boolean(old) === wantsOld).map(({ points }) => points.map((point) => point[1]));
    const { levels = [] } = content;
    const axis = axisFor(valuesOf(false), content, valuesOf(true), levels.flatMap(({ level }) => level ?? []));
    this.content = { cursors: curves.flatMap(({ cursor }) => cursor ?? []), ...content, levels, lines, axis };
    const told = lines.filter(({ points, old }) => points.length && !old).map((line) => describeLine(line, content.unit));
    const looping = lines.filter(({ loops, old }) => !old && loops?.at(-1)).map(({ name }) => `${name}: does not arrive`);
    this.surface.describe(...told, ...looping, !told.length && !looping.length && (content.unmeasured || "Nothing measured yet"), ...levels.map(({ label }) => label));
    this.draw();
  }

  /** Key entries for the marks other than the lines. */
  get marksKey() {
    const { lines, marks, cursors, axis } = this.content;
    const { theme, run } = this.app;
    const oldLines = lines.filter(({ old, points }) => old && points.length);
    const unseen = oldLines.every(({ points }) => points.every(([, value]) => Math.abs(axis.share(value) - 0.5) > 0.5));
    return [
      oldLines.length && [`${previousRunName(run)}${unseen ? ", off the chart" : ""}`, theme.wall],
      lines.some(isSparse) && ["measured", theme.muted, "dot"],
      marks.length && ["change", theme.muted, "dotted"],
      cursors.length && ["step shown", theme.text, "upright"],
    ].filter(Boolean);
  }

  draw() {
    const context = this.content && this.surface.begin();
    if (!context) return;
    const { lines, marks, copies, cursors, unit, budget, axis } = this.content;
    const gfx = new Graphics(context, this.app.theme);
    const { theme } = gfx;
    const [left, top, right, bottom] = [MARGIN.left, MARGIN.top, this.surface.width - MARGIN.right, this.surface.height - MARGIN.bottom];
    const measured = lines.filter(({ points }) => points.length);
    const end = axisEnd(lines, budget, unit);
    // Greedy episodes that loop have no return to plot, so they get a strip of their own under the curves.
    const looping = lines.filter((line) => !line.old && line.loops?.includes(1));
    const floor = bottom - (looping.length ? 12 + 4 * looping.length : copies.length ? 17 : 0);
    const px = (x) => left + (x / end) * (right - left);
    const py = (y) => Math.min(Math.max(floor - axis.share(y) * (floor - top), -1e4), 1e4);

    for (const [tick, label] of axis.labels(Math.max((floor - top) / 34, 2.5))) {
      gfx.line([[left, py(tick)], [right, py(tick)]], theme.line);
      if (measured.length) gfx.text(label, left - 5, py(tick), { size: 11, align: "right", fit: left - 6 });
    }
    gfx.line([[left, bottom], [right, bottom]], theme.wall);
    const along = ticks(0, end, (right - left) / 65, 1);
    for (const tick of along.length > 1 ? along : [0, end]) gfx.text(end >= 1e4 && tick ? compact(tick) : number(tick), Math.min(px(tick), right - 2), bottom + 10, { size: 11 });
    if (!measured.length && !looping.length) drawPlaceholder(gfx, this.content.unmeasured || "No data yet", (left + right) / 2, (top + bottom) / 2, right - left);
    gfx.text(unit, (left + right) / 2, bottom + 23, { size: 11 });
    if (axis.logarithmic) gfx.text("log scale", 4, bottom + 23, { size: 11, align: "left" });

    gfx.clipped(left - 3, top - 2, right - left + 7, floor - top + 3, () => {
      for (const [at, line] of measured.entries()) {
        const { points, colour, dash, old } = line;
        // Median returns often end at exactly the same value, so such lines are drawn side by side.
        const ties = line.loops && !old ? measured.slice(0, at).filter((other) => other.loops && !other.old && other.points.at(-1)[1] === points.at(-1)[1]).length : 0;
        const row = (index) => points.map((point) => [px(point[0]), py(point[index]) + 2 * ties]);
        if (isSparse(line) || points.length === 1) for (const point of row(1)) gfx.disc(...point, 3, colour);
        if (!old && points.some((point) => point[3] > point[2])) gfx.faded(0.2, () => gfx.polygon([...row(2), ...row(3).reverse()], colour));
        gfx.faded(old ? 0.45 : 1, () => gfx.line(row(1), colour, old ? 1.3 : 1.9, dash));
      }
    });
    this.drawLevels(gfx, py, [left, right, floor]);
    looping.forEach(({ x, loops, colour }, row) => {
      context.fillStyle = colour;
      loops.forEach((missing, index) => {
        const from = px(x[index - 1] ?? 0);
        if (missing) context.fillRect(from, bottom - 4 - 4 * row, px(x[index]) - from + 0.5, 3);
      });
    });
    if (looping.length) gfx.text("does not arrive", left, floor + 6, { size: 10.5, align: "left" });
    if (copies.length) {
      const every = Math.ceil(2.5 / (px(copies[1] ?? end) - px(copies[0])));
      context.fillStyle = theme.muted;
      copies.forEach((step, index) => index % every === 0 && context.fillRect(Math.round(px(step)), bottom - 4, 1, 4));
      gfx.text(`target updates${every > 1 ? `, 1 in ${every}` : ""}`, left, floor + 6, { size: 10.5, align: "left" });
    }
    marks.forEach(({ x: byArm, label }, index) => {
      const alike = byArm.every((at) => px(at) - px(Math.min(...byArm)) < 2);
      byArm.forEach((at, arm) => gfx.line([[px(at), top], [px(at), bottom]], alike ? theme.muted : theme.arms[arm], 1, [2, 3]));
      const x = Math.max(...byArm);
      if (right - left < 200 || (marks[index + 1] && px(Math.max(...marks[index + 1].x)) - px(x) < 12)) return;
      const style = { size: 12, upright: true, align: "left", halo: theme.paper, colour: theme.text, fit: floor - top - 6 };
      gfx.text(label, px(x) + (px(x) > right - 14 ? -8 : 8), floor - 4, style);
    });
    if (cursors.length) {
      const from = px(Math.max(...cursors));
      gfx.faded(0.6, () => gfx.box(from, top - 2, right - from + 2, floor - top + 2, theme.paper));
      cursors.forEach((at, arm) => {
        const colour = cursors.length > 1 ? theme.arms[arm] : theme.text;
        gfx.line([[px(at), top], [px(at), bottom]], colour, 1.5);
        gfx.arrow(px(at), top, [1, 0], 2, 2, 7, colour);
      });
    }
    if (this.pointer >= left && this.pointer <= right) this.drawReadout(gfx, measured, ((this.pointer - left) / (right - left)) * end, px, py);
  }

  /** Each baseline's line, with its label beside it. One that has no line on the chart is only named, at the bottom. */
  drawLevels(gfx, py, [left, right, floor]) {
    const { theme } = gfx;
    const placed = this.content.levels.map(({ label, level }) => {
      const y = level === null ? Infinity : py(level);
      if (y <= floor) gfx.line([[left, y], [right, y]], theme.muted, 1.3, LEVEL_DASH);
      return { y: Math.min(y, floor), label: level !== null && y > floor ? `↓ ${label}` : label };
    });
    // From the bottom up, so that labels never cover each other. The highest may go under its line.
    let lowest = floor;
    for (const { y, label } of placed.sort((a, b) => b.y - a.y)) {
      const above = Math.min(y, lowest) - LABEL_HEIGHT / 2 - 1;
      const style = { size: 11, align: "right", halo: theme.paper, colour: theme.text, fit: right - left - 4 };
      gfx.text(label, right - 2, above < LABEL_HEIGHT / 2 ? y + LABEL_HEIGHT / 2 + 2 : above, style);
      lowest = above - LABEL_HEIGHT / 2 + 1;
    }
  }

  drawReadout(gfx, lines, x, px, py) {
    const flip = px(x) > this.surface.width / 2;
    const bottom = this.surface.height - MARGIN.bottom;
    gfx.line([[px(x), MARGIN.top], [px(x), bottom]], gfx.theme.muted);
    lines.filter((line) => !line.old && x <= line.points.at(-1)[0]).forEach(({ points, colour }, index) => {
      const [at, value] = points.find((point) => point[0] >= x);
      if (py(value) > 0 && py(value) <= bottom) gfx.disc(px(at), py(value), 3.5, colour, gfx.theme.paper);
      const style = { weight: 700, colour: legible(colour, gfx.theme), halo: gfx.theme.paper, align: flip ? "right" : "left" };
      gfx.text(`${number(value)} at ${number(at)}`, px(x) + (flip ? -7 : 7), bottom - 10 - 14 * index, style);
    });
  }
}
