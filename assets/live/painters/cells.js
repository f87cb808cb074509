// The values and the policy in each cell of a grid: colours, arrows and numbers.

import { number } from "../../common/format.js";
import { heading } from "../../common/graphics.js";
import { DETAIL_FROM, halfTile } from "./terrain.js";

const FLAGS_FROM = 8; // pixels a cell
const Q_NUMBERS_FROM = 50;
const V_NUMBERS_FROM = 26;

/** `cells` lists { x, y, state } for every cell that has values, by its centre. */
export function paintValues(gfx, cells, size, { layout, view, scale, ui }) {
  const n = layout.actions.length;
  const half = halfTile(size);
  const wedges = ui.colouring === "q" && view.q;
  for (const { x, y, state } of cells) {
    if (!view.known[state]) continue;
    gfx.context.fillStyle = scale.colour(view.v[state]);
    gfx.context.fillRect(x - half, y - half, 2 * half, 2 * half);
    if (!wedges) continue;
    layout.moves.forEach((move, action) => {
      const value = view.q[state * n + action];
      if (!move || value === view.v[state]) return;
      const inner = n === 2 ? [[0, -1], [0, 1]] : [[0, 0]];
      gfx.polygon([...inner, [1, 1], [1, -1]].map(heading(x, y, move, half)), scale.colour(value));
    });
  }
}

export function paintOverlays(gfx, cells, size, { layout, view, ui }) {
  const { theme } = gfx;
  if (ui.layers.has("visits") && view.visits) {
    const most = Math.log1p(view.visits.reduce((a, b) => Math.max(a, b), 1));
    gfx.faded(0.26, () => {
      for (const { x, y, state } of cells) {
        if (view.visits[state]) gfx.disc(x, y, (size * 0.46 * Math.log1p(view.visits[state])) / most, theme.ink, "#ffffff");
      }
    });
  }
  if (ui.layers.has("traces") && view.traces) {
    const columns = view.traces.length / view.v.length;
    for (const { x, y, state } of cells) {
      for (let action = 0; action < columns; action++) {
        const strength = Math.min(view.traces[state * columns + action], 1.5);
        if (strength < 0.005) continue;
        const [down, right] = (columns > 1 && layout.moves[action]) || [0, 0];
        const radius = Math.max(size * 0.17, 3) * Math.sqrt(strength) + 1;
        gfx.disc(x + right * size * 0.32, y + down * size * 0.32, radius, theme.trace, "#ffffff");
      }
    }
  }
}

export function paintChoices(gfx, cells, size, scene, onPath) {
  if (size < FLAGS_FROM) return;
  const { view, scale, ui } = scene;
  const numbers = ui.layers.has("numbers") && size >= V_NUMBERS_FROM;
  const qNumbers = numbers && ui.colouring === "q" && view.q && size >= Q_NUMBERS_FROM;
  // Arrows give way to numbers: they shrink to the middle, or move out to the edges.
  const reach = qNumbers ? [0, 0.15] : numbers ? [0.46, 0.46] : [0, 0.33];
  const wrong = ui.layers.has("mistakes") ? view.wrong?.[ui.reference] : undefined;
  for (const cell of cells) {
    const { x, y, state } = cell;
    if (!view.known[state]) continue;
    if (size >= DETAIL_FROM && !onPath.has(state)) paintArrows(gfx, cell, size, reach, scene);
    if (qNumbers) paintActionValues(gfx, cell, size, scene);
    else if (numbers) {
      const [value, font] = [view.v[state], Math.min(size * 0.3, 17)];
      const style = { size: font, weight: 600, colour: scale.ink(value), halo: scale.colour(value), fit: size * 0.62 };
      gfx.text(number(value, size < 44 ? 2 : 3), x, y, style);
    }
    if (wrong?.[state]) flagCorner(gfx, x + size / 2 - 1, y - size / 2 + 1, Math.max(size * 0.26, 4));
  }
}

export function flagCorner(gfx, right, top, side) {
  gfx.polygon([[right - side - 1.5, top], [right, top], [right, top + side + 1.5]], "#ffffff");
  gfx.polygon([[right - side, top], [right, top], [right, top + side]], gfx.theme.danger);
}

function paintArrows(gfx, { x, y, state }, size, [start, end], { layout, view, scale, ui }) {
  const n = layout.actions.length;
  const probabilities = ui.layers.has("probabilities") || (!view.best && ui.layers.has("arrows"));
  if (!probabilities && !ui.layers.has("arrows")) return;
  const weights = (probabilities ? view.policy : view.best).subarray(state * n, (state + 1) * n);
  const shared = !probabilities && weights.reduce((a, b) => a + b) > 1;
  weights.forEach((weight, action) => {
    if (weight < 0.004) return;
    const strength = probabilities ? 0.25 + 0.75 * Math.sqrt(weight) : shared ? 0.78 : 1;
    const ink = scale.ink(ui.colouring === "q" && view.q ? view.q[state * n + action] : view.v[state]);
    const head = Math.min(size * (end < 0.2 || start ? 0.11 : 0.17), 13) * strength;
    const tip = size * end * (start ? 1 : strength);
    const back = probabilities || shared || start ? 0 : tip * 0.45; // a lone arrow is centred
    if (layout.moves[action]) gfx.arrow(x, y, layout.moves[action], size * start - back * 1.1, tip - back * 0.9, Math.max(head, 3), ink);
    else if (!start) gfx.disc(x, y, size * 0.11 * strength, action % 2 ? null : ink, ink, 2); // it acts on the spot
  });
}

function paintActionValues(gfx, { x, y, state }, size, { layout, view, scale }) {
  layout.moves.forEach((move, action) => {
    if (!move) return;
    const value = view.q[state * layout.actions.length + action];
    const style = { size: Math.min(size * 0.18, 14), weight: 600, colour: scale.ink(value), fit: size * 0.31 };
    gfx.text(number(value, Math.abs(value) < 1 || size < 70 ? 2 : 3), x + move[1] * size * 0.32, y + move[0] * size * 0.35, style);
  });
}
