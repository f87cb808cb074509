// A grid world with the agent in it. Taxi is one too, showing the states with the current passenger and destination.

import { signed } from "../../common/format.js";
import { REDUCED_MOTION } from "../../common/theme.js";
import { readMoves } from "../env_view/motion.js";
import { paintChoices, paintOverlays, paintValues } from "./cells.js";
import { taxiTask, paintTaxi, paintTaxiMap } from "./taxi.js";
import { DETAIL_FROM, SOLID, paintLandmarks, paintTerrain, paintWind, plainColour } from "./terrain.js";

const MAX_CELL = 150;

export const gridAspect = (layout) => layout.rows[0].length / layout.rows.length;

export function paintGrid(gfx, width, height, scene) {
  const { layout, view, ui, motion, colour, now, stroke } = scene;
  const [rows, columns] = [layout.rows.length, layout.rows[0].length];
  const windy = layout.wind?.some(Boolean) && motion;
  const fit = Math.min((width - (windy ? 60 : 0)) / columns, (height - (windy ? 18 : 0)) / rows, MAX_CELL);
  const size = fit > DETAIL_FROM ? Math.floor(fit) : fit;
  const left = Math.round((width - size * columns) / 2);
  const top = Math.round((height - (windy ? 18 : 0) - size * rows) / 2);
  const centre = (cell) => [left + ((cell % columns) + 0.5) * size, top + (Math.floor(cell / columns) + 0.5) * size];

  const moving = motion?.at(now);
  const taxi = layout.kind === "taxi" ? taxiTask(moving?.state ?? scene.position) : null;
  const stateOf = (cell) => (taxi ? taxi.stateOf(cell) : layout.blind ? 0 : cell);
  const cellOf = (state) => (taxi ? taxi.cellOf(state) : state);
  const letters = layout.rows.join("");
  const cells = [];
  for (let cell = 0; cell < letters.length; cell++) {
    const [x, y] = centre(cell);
    const open = !SOLID.includes(letters[cell]);
    if (open) cells.push({ x, y, state: stateOf(cell) });
    if (size >= DETAIL_FROM && !(open && view.known[stateOf(cell)])) paintTerrain(gfx, letters[cell], x, y, size);
  }
  if (size >= DETAIL_FROM) paintValues(gfx, cells, size, scene);
  else gfx.pixels(left, top, columns, rows, [size, size], (cell) => {
    const state = stateOf(cell);
    return view.known[state] && !SOLID.includes(letters[cell]) ? scene.scale.colour(view.v[state]) : plainColour(gfx.theme, letters[cell]);
  });

  /** Where a move is seen to end: a fall ends in the cliff, not back at the start. */
  const landing = ({ state, action, next }) => {
    const [down, right] = layout.moves[action] ?? [0, 0];
    const ahead = layout.rows[Math.floor(state / columns) + down]?.[(state % columns) + right];
    return centre(ahead === "C" && letters[next] === "S" ? state + down * columns + right : cellOf(next));
  };
  const route = (moves) => [centre(cellOf(moves[0].state)), ...moves.map(landing)];

  const path = ui.layers.has("path") && view.path?.arrived ? readMoves(view.path.moves) : [];
  const crowded = view.actor || ui.layers.has("numbers") || ui.layers.has("probabilities");
  if (path.length) gfx.faded(crowded ? 0.55 : 1, () => paintPath(gfx, route(path), size, colour));
  paintOverlays(gfx, cells, size, scene);
  // The path already shows which way its cells go.
  paintChoices(gfx, cells, size, scene, new Set(crowded || layout.wind?.some(Boolean) ? [] : path.map((move) => move.state)));
  paintLandmarks(gfx, layout, centre, size);
  if (taxi) paintTaxiMap(gfx, layout, taxi, centre, size);
  if (windy) paintWind(gfx, layout.wind, left, top + rows * size + 11, size);
  for (const cell of stroke?.cells ?? []) gfx.faded(0.75, () => paintTerrain(gfx, stroke.letter, ...centre(cell), size));
  if (scene.hover?.cell !== undefined) {
    const [x, y] = centre(scene.hover.cell);
    const side = Math.max(size - 2, 8);
    for (const [ink, thickness] of [[gfx.theme.paper, 5], [gfx.theme.text, 2.5]]) gfx.box(x - side / 2, y - side / 2, side, side, null, 2, ink, thickness);
  }

  if (motion?.position !== undefined) {
    const radius = Math.min(Math.max(size * 0.22, 4), 18);
    motion.streak.forEach((move, index, { length }) => {
      gfx.faded((0.7 * (index + 1)) / length, () => gfx.disc(...landing(move), radius * 0.6, colour, "#ffffff"));
    });
    let [x, y] = centre(cellOf(motion.position));
    if (moving) {
      const [[fromX, fromY], [toX, toY]] = route([moving]);
      const eased = motion.replay ? moving.along : moving.along ** 2 * (3 - 2 * moving.along);
      const bump = fromX === toX && fromY === toY ? size * 0.2 * Math.sin(Math.PI * moving.along) : 0;
      const [down, right] = layout.moves[moving.action] ?? [0, 0];
      [x, y] = [fromX + (toX - fromX) * eased + right * bump, fromY + (toY - fromY) * eased + down * bump];
    }
    gfx.faded(0.35, () => gfx.disc(x, y + 1.5, radius + 2.5, gfx.theme.ink));
    if (taxi) paintTaxi(gfx, taxi, x, y, size, colour);
    else gfx.disc(x, y, radius, colour, "#ffffff", Math.max(radius * 0.23, 1.5));
    for (const popup of motion.popups) {
      const [popupX, popupY] = landing(popup);
      paintReward(gfx, popup, Math.min(Math.max(popupX, 20), width - 20), popupY - size * 0.3, Math.min(size * 0.34, 21));
    }
  }

  const under = (x, y) => {
    const [row, column] = [Math.floor((y - top) / size), Math.floor((x - left) / size)];
    if (row < 0 || row >= rows || column < 0 || column >= columns) return null;
    const cell = row * columns + column;
    return { cell, state: SOLID.includes(letters[cell]) ? undefined : stateOf(cell) };
  };
  const place = (state) => {
    const [x, y] = centre(cellOf(state));
    return { x, y, size };
  };
  const spots = () => Array.from(letters, (_, cell) => centre(cell)).map(([x, y]) => ({ x, y }));
  return { under, place, spots };
}

function paintPath(gfx, points, size, colour) {
  const thickness = Math.min(Math.max(size * 0.12, 2), 7);
  const [x, y] = points.pop();
  const [fromX, fromY] = points.findLast(([px, py]) => px !== x || py !== y) ?? [x, y];
  const length = Math.hypot(x - fromX, y - fromY) || 1;
  const [down, right] = [(y - fromY) / length, (x - fromX) / length];
  const [endX, endY] = [x - right * size * 0.55, y - down * size * 0.55];
  for (const [ink, extra] of [["#ffffff", Math.min(size * 0.07, 3)], [colour, 0]]) {
    gfx.line([...points, [endX, endY]], ink, thickness + extra);
    const [head, tip] = [thickness * 2.3 + extra * 1.7, thickness * 2.1 + extra];
    gfx.arrow(endX, endY, [down, right], tip, tip, head, ink);
  }
}

export function paintReward(gfx, { reward, age }, x, y, size) {
  const style = { size: Math.max(size, 13), weight: 700, halo: "#ffffff", colour: reward > 0 ? gfx.theme.good : gfx.theme.danger };
  gfx.faded(1 - age ** 3, () => gfx.text(signed(reward), x, Math.max(y - (REDUCED_MOTION.matches ? 8 : 20 * age), 9), style));
}
