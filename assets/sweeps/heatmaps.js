// Two settings: a panel for each arm, all on one scale. A grid fills cells, and random points are dots.

import { number } from "../common/format.js";
import { Scale } from "../common/theme.js";
import { drawAcross, drawCross, drawUpward } from "./axes.js";

const MARGIN = { right: 12, top: 26, bottom: 44 };
const DOT_INSET = 14;

/** The number of columns that makes the panels largest. */
function columnsFor(panels, width, height) {
  const side = (columns) => Math.min(width / columns / 1.2, height / Math.ceil(panels / columns));
  return [panels, 2, 1].filter((columns) => panels % columns === 0).reduce((best, columns) => (side(columns) > side(best) ? columns : best));
}

export function drawHeatmaps(gfx, plot, outline, scores) {
  const { width, height } = plot.surface;
  const columns = columnsFor(outline.arms.length, width, height);
  const rows = outline.arms.length / columns;
  const gutter = 28 + Math.max(...outline.axes[1].ticks.map(([, label]) => gfx.measure(label)));
  const [across, down] = [(width - gutter) / columns, height / rows];
  return outline.arms.flatMap((_, arm) => {
    const [left, top] = [gutter + (arm % columns) * across, Math.floor(arm / columns) * down];
    const box = { left, right: left + across - MARGIN.right, top: top + MARGIN.top, bottom: top + down - MARGIN.bottom };
    return drawPanel(gfx, plot, outline, scores, arm, box, arm % columns === 0);
  });
}

function drawPanel(gfx, plot, { kind, axes: [across, upward], arms }, { bands, failed, best, stops }, arm, box, leftmost) {
  const { theme } = gfx;
  const { left, right, top, bottom } = box;
  const scale = new Scale(stops);
  const inset = kind === "dots" ? DOT_INSET : 0;
  const px = (share) => left + inset + share * (right - left - 2 * inset);
  const py = (share) => bottom - inset - share * (bottom - top - 2 * inset);
  const cell = kind === "cells" && { width: (right - left) / across.ticks.length, height: (bottom - top) / upward.ticks.length };
  const radius = Math.min(Math.max(Math.sqrt(((right - left) * (bottom - top)) / across.places.length) / 4, 4), 11);

  gfx.disc(left + 5, top - 13, 5, theme.arms[arm]);
  gfx.text(arms[arm], left + 16, top - 12, { size: 14, weight: 700, colour: theme.text, align: "left", fit: right - left - 16 });
  drawAcross(gfx, across, px, bottom, [left, right]);
  if (leftmost) drawUpward(gfx, upward, py, left, [top, bottom], 8);
  if (!cell) gfx.box(left, top, right - left, bottom - top, null, 6, theme.line);

  const marks = across.places.map((share, point) => ({ arm, point, x: px(share), y: py(upward.places[point]), ...cell }));
  const gap = cell && Math.min(cell.width, cell.height) > 14 ? 1 : 0.25;
  const shape = ({ x, y }, fill, stroke, strokeWidth, grown = 0) => {
    if (!cell) return gfx.disc(x, y, radius + grown, fill, stroke, strokeWidth);
    return gfx.box(x - cell.width / 2 + gap, y - cell.height / 2 + gap, cell.width - 2 * gap, cell.height - 2 * gap, fill, 3 * gap, stroke, strokeWidth);
  };
  for (const mark of marks) {
    const [[mean], lost] = [bands[arm][mark.point], failed[arm][mark.point]];
    const ink = mean === null ? theme.muted : scale.ink(mean);
    shape(mark, mean === null ? theme.empty : scale.colour(mean), cell ? null : theme.wall, 0.8);
    const label = mean === null ? "" : number(mean, cell.width < 46 && Math.abs(mean) < 100 ? 2 : 3) + (lost ? " ×" : "");
    if (cell && label && cell.height > 15 && cell.width > 29) gfx.text(label, mark.x, mark.y, { size: cell.width < 46 ? 11 : 13, colour: ink, fit: cell.width - 5 });
    else if (lost) drawCross(gfx, mark.x, mark.y, ink, 3);
  }
  for (const mark of marks) {
    const colour = plot.isChosen(mark) ? theme.text : mark.point === best[arm] && theme.arms[arm];
    if (colour) for (const [stroke, strokeWidth] of [[theme.paper, 5], [colour, 2.5]]) shape(mark, null, stroke, strokeWidth, 3);
  }
  return marks;
}
