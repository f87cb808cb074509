// A large MDP whose states are named by two numbers, as the textbook draws the car rental: its values, and its policy.

import { number } from "../../common/format.js";
import { flagCorner } from "./cells.js";
import { bestAction } from "./playing.js";
import { choicesOf, labelBottom, labelLeft, paintOnce, tickMarks } from "./plot_parts.js";

const MARGIN = { left: 44, right: 8, top: 20, bottom: 34 };
const NAMED = ["#7fb2ec", "#f0a866", "#6cc9ab", "#dd9fca", "#d9cc74", "#aab3c1", "#b49be8", "#ee9494"];
const NUMBERED = [[63, 139, 224], [238, 240, 244], [236, 138, 53]];

export const heatmapsAspect = () => 1.5;

/** Actions that are numbers go from blue through grey, at 0, to orange. */
function actionColours({ actions, actionNumbers }) {
  if (!actionNumbers) return actions.map((_, action) => NAMED[action % NAMED.length]);
  const extent = Math.max(-actionNumbers[0], actionNumbers.at(-1)) || 1;
  return actionNumbers.map((value) => {
    const channels = NUMBERED[1].map((grey, at) => Math.round(grey + ((NUMBERED[value < 0 ? 0 : 2][at] - grey) * Math.abs(value)) / extent));
    return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
  });
}

/** Side by side or one above the other, whichever is larger. */
function arrange(width, height, columns, rows) {
  const [frameWidth, frameHeight] = [MARGIN.left + MARGIN.right, MARGIN.top + MARGIN.bottom];
  const [beside, above] = [[2, 1], [1, 2]].map(([across, down]) => {
    const room = [width / across - frameWidth, height / down - frameHeight].map((side) => Math.max(side, 1));
    const shape = Math.min(Math.max(columns / rows, 0.5), 2);
    const size = [Math.min(room[0], room[1] * shape * 1.3), Math.min(room[1], (room[0] / shape) * 1.3)];
    return [0, 1].map((at) => ({
      x: (across > 1 ? (at * width) / 2 : 0) + MARGIN.left + (room[0] - size[0]) / 2,
      y: (down > 1 ? (at * height) / 2 : 0) + MARGIN.top + (room[1] - size[1]) / 2,
      width: size[0],
      height: size[1],
    }));
  });
  return beside[0].width * beside[0].height >= above[0].width * above[0].height ? beside : above;
}

export function paintHeatmaps(gfx, width, height, scene) {
  const { layout, view, motion, colour, hover, now } = scene;
  const [columns, rows] = [layout.x.length, layout.y.length];
  const boxes = arrange(width, height, columns, rows);
  const size = [boxes[0].width / columns, boxes[0].height / rows];
  const centre = (box, cell) => ({ x: box.x + ((cell % columns) + 0.5) * size[0], y: box.y + (Math.floor(cell / columns) + 0.5) * size[1], size: Math.min(...size) });
  paintOnce(gfx, width, height, view, choicesOf(scene, true), (still) => paintBoth(still, boxes, size, centre, scene));

  motion?.at(now);
  for (const [state, ink] of [[motion?.position, colour], [hover?.state, gfx.theme.text]]) {
    const cell = layout.cells.indexOf(state);
    for (const { x, y } of cell < 0 ? [] : boxes.map((box) => centre(box, cell))) {
      const [across, down] = size.map((side) => Math.max(side, 6));
      for (const stroke of [["#ffffff", 4], [ink, 2]]) gfx.box(x - across / 2, y - down / 2, across, down, null, 2, ...stroke);
    }
  }
  const under = (x, y) => {
    const box = boxes.find((each) => x >= each.x && x < each.x + each.width && y >= each.y && y < each.y + each.height);
    const state = box && layout.cells[Math.floor((y - box.y) / size[1]) * columns + Math.floor((x - box.x) / size[0])];
    return state >= 0 ? { state } : null;
  };
  const place = (state) => (layout.cells.includes(state) ? centre(boxes[0], layout.cells.indexOf(state)) : null);
  return { under, place, spots: () => layout.cells.flatMap((state, cell) => (state < 0 ? [] : centre(boxes[0], cell))) };
}

function paintBoth(gfx, [values, policy], size, centre, { layout, view, scale, ui }) {
  const { theme } = gfx;
  const { cells, actions } = layout;
  const [columns, rows, n] = [layout.x.length, layout.y.length, actions.length];
  const actionOf = (state) => (view.best ? view.best.subarray(state * n, (state + 1) * n).indexOf(1) : bestAction(view.policy.subarray(state * n, (state + 1) * n)));
  const chosen = cells.map((state) => (state >= 0 && view.known[state] && ui.layers.has("arrows") && view.policy ? actionOf(state) : -1));
  const palette = actionColours(layout);
  const fill = (box, colourOf) => gfx.pixels(box.x, box.y, columns, rows, size, (cell) => (cells[cell] < 0 ? theme.paper : colourOf(cell) || theme.empty));
  fill(values, (cell) => view.known[cells[cell]] && scale.colour(view.v[cells[cell]]));
  fill(policy, (cell) => palette[chosen[cell]]);

  const wrong = ui.layers.has("mistakes") && view.wrong?.[ui.reference];
  const most = ui.layers.has("visits") && view.visits && Math.log1p(view.visits.reduce((a, b) => Math.max(a, b), 1));
  const inEachCell = size[1] >= 13 && actions.every((name) => gfx.measure(name, { size: 11 }) <= size[0]);
  cells.forEach((state, cell) => {
    if (state < 0 || !view.known[state]) return;
    const [value, action] = [centre(values, cell), centre(policy, cell)];
    if (most) gfx.faded(0.4, () => gfx.disc(value.x, value.y, (value.size * 0.48 * Math.log1p(view.visits[state])) / most, theme.ink));
    if (ui.layers.has("numbers") && size[0] >= 22 && size[1] >= 10) gfx.text(number(view.v[state], 2), value.x, value.y, { size: 10, colour: scale.ink(view.v[state]), fit: size[0] - 2 });
    if (inEachCell && chosen[cell] >= 0) gfx.text(actions[chosen[cell]].replace(/^-/, "−"), action.x, action.y + 0.5, { size: Math.min(action.size * 0.8, 12), colour: theme.ink, fit: size[0] - 1 });
    if (wrong?.[state]) flagCorner(gfx, action.x + size[0] / 2, action.y - size[1] / 2, Math.max(action.size * 0.45, 2));
  });
  if (!inEachCell) nameRegions(gfx, chosen, actions, (cell) => centre(policy, cell));

  for (const [box, title] of [[values, "V(s)"], [policy, view.best ? "Greedy action" : "Likeliest action"]]) {
    gfx.text(title, box.x + box.width / 2, box.y - 10, { weight: 600, colour: theme.text });
    labelBottom(gfx, box, columns, tickMarks(columns, layout.x, null, box.width / 34));
    labelLeft(gfx, box, rows, tickMarks(rows, layout.y, null, box.height / 24), 26);
    gfx.text("second number", box.x + box.width / 2, box.y + box.height + 26, { size: 11 });
    gfx.text("first number", box.x - 36, box.y + box.height / 2, { size: 11, upright: true });
  }
}

/** Each action's name, once: in the cell nearest to the middle of those that choose it, where no other name is. */
function nameRegions(gfx, chosen, actions, centre) {
  const regions = Map.groupBy(chosen.keys(), (cell) => chosen[cell]);
  const taken = [];
  for (const [action, cells] of [...regions].filter(([action]) => action >= 0).sort((a, b) => b[1].length - a[1].length)) {
    const [spots, words] = [cells.map(centre), actions[action].replace(/^-/, "−")];
    const [x, y] = ["x", "y"].map((axis) => spots.reduce((sum, spot) => sum + spot[axis], 0) / spots.length);
    const half = gfx.measure(words, { size: 11, weight: 600 }) / 2 + 2;
    const free = spots.filter((spot) => taken.every((other) => Math.abs(spot.x - other.x) > half + other.half || Math.abs(spot.y - other.y) > 12));
    if (!free.length || taken.length > 24) continue;
    const spot = free.reduce((best, each) => (Math.hypot(each.x - x, each.y - y) < Math.hypot(best.x - x, best.y - y) ? each : best));
    taken.push({ ...spot, half });
    gfx.text(words, spot.x, spot.y, { size: 11, weight: 600, colour: gfx.theme.ink, halo: "#ffffffb0" });
  }
}
