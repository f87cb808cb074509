// An environment that cannot be rendered: each number in its observation, over the latest steps of the episode.

import { number } from "../../common/format.js";

const STEPS = 100;
const LEAST_STEPS = 20;
const GAP = 22;

export function paintObservations(gfx, left, top, width, height, { layout, moment, colour }) {
  const [n] = moment.shape;
  if (!n) return;
  const steps = Math.min(moment.readings.length / n, STEPS);
  const latest = moment.readings.subarray(-steps * n);
  const columns = Math.min(Math.ceil(n / Math.max(Math.floor((height - 16) / 44), 1)), Math.max(Math.floor(width / 130), 1));
  const rows = Math.ceil(n / columns);
  const [cellWidth, pitch] = [(width - GAP * (columns - 1)) / columns, Math.min((height - 16) / rows, 130)];
  const first = top + (height - 16 - pitch * rows) / 2;
  for (let entry = 0; entry < n; entry++) {
    const [edge, above] = [left + Math.floor(entry / rows) * (cellWidth + GAP), first + (entry % rows) * pitch];
    const values = Array.from({ length: steps }, (_, step) => latest[step * n + entry]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const [roof, floor] = [above + 17, above + pitch - 5];
    const x = (step) => edge + 5 + (step / (Math.max(steps, LEAST_STEPS) - 1)) * (cellWidth - 10);
    const y = (value) => (high > low ? floor - 4 - ((value - low) / (high - low)) * (floor - roof - 8) : (roof + floor) / 2);
    gfx.text(layout.entries[entry], edge, above + 8, { size: 11.5, align: "left", fit: cellWidth - 48 });
    gfx.text(number(values.at(-1)), edge + cellWidth, above + 8, { weight: 600, colour: gfx.theme.text, align: "right" });
    if (floor - roof < 9) continue;
    gfx.box(edge, roof, cellWidth, floor - roof, gfx.theme.empty, 4);
    gfx.line(values.map((value, step) => [x(step), y(value)]), colour, 1.6);
    gfx.disc(x(steps - 1), y(values.at(-1)), 3, colour);
  }
  const some = layout.entry_count > n ? `first ${n} of ${layout.entry_count} observations` : "observations";
  gfx.text(`${some}, step by step →`, left + width / 2, first + pitch * rows + 8, { size: 11, fit: width });
}
