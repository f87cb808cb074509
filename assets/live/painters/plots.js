// A large MDP as the textbook plots the gambler's problem: its values, and below them its policy, along the states.

import { number, ticks } from "../../common/format.js";
import { choicesOf, labelBottom, labelLeft, paintOnce, tickMarks } from "./plot_parts.js";

export const plotsAspect = () => 1.3;

export function paintPlots(gfx, width, height, scene) {
  const { layout, view, motion, colour, hover, now } = scene;
  const { order } = layout;
  const left = layout.actionNumbers || width < 300 ? 54 : 78;
  const room = height - 16 - 20 - 32;
  const values = { x: left, y: 16, width: width - left - 8, height: room * 0.45 };
  const policy = { ...values, y: values.y + values.height + 20, height: room * 0.55 };
  const xOf = (index) => left + ((index + 0.5) / order.length) * values.width;
  if (room < 20 || values.width < 20) return { under: () => null, place: () => null, spots: () => [] };

  paintOnce(gfx, width, height, view, choicesOf(scene, scene.ui.colouring === "q"), (still) => {
    paintValues(still, values, scene);
    paintPolicy(still, policy, scene);
    const room = policy.width / (layout.stateNumbers ? 56 : 16 + still.measure(layout.labels[order.at(-1)], { size: 11 }) * 1.3);
    labelBottom(still, policy, order.length, tickMarks(order.length, layout.stateNumbers, (index) => layout.labels[order[index]], room));
    still.text("state", left + policy.width / 2, height - 7, { size: 11 });
  });

  motion?.at(now);
  const bottom = policy.y + policy.height;
  const [hovered, agent] = [hover?.state, motion?.position].map((state) => order.indexOf(state));
  if (hovered >= 0) gfx.faded(0.55, () => gfx.line([[xOf(hovered), values.y], [xOf(hovered), bottom]], gfx.theme.text));
  if (agent >= 0) gfx.disc(xOf(agent), bottom, 5, colour, "#ffffff", 1.5);

  const place = (state) => (order.includes(state) ? { x: xOf(order.indexOf(state)), y: bottom, size: 9 } : null);
  const under = (x) => {
    const state = order[Math.floor(((x - left) / values.width) * order.length)];
    return state === undefined ? null : { state };
  };
  return { under, place, spots: () => order.map((_, index) => ({ x: xOf(index), y: bottom })) };
}

/** For each of so many columns, the lowest, mean and highest value of its states. Null where none is known. */
function columnsOf({ v, known }, order, count) {
  const columns = Array(count).fill(null);
  order.forEach((state, index) => {
    const [at, value] = [Math.floor((index * count) / order.length), v[state]];
    if (!known[state] || !Number.isFinite(value)) return;
    columns[at] ??= { low: value, high: value, sum: 0, size: 0 };
    const column = columns[at];
    column.low = Math.min(column.low, value);
    column.high = Math.max(column.high, value);
    column.sum += value;
    column.size++;
  });
  return columns;
}

function paintValues(gfx, box, { layout, view, exact, colour, ui }) {
  const { theme } = gfx;
  const count = Math.min(layout.order.length, Math.floor(box.width));
  const [own, right] = [view, exact].map((each) => (each ? columnsOf(each, layout.order, count) : []));
  const all = [...own, ...right].filter(Boolean);
  const [least, most] = all.length ? [Math.min(...all.map(({ low }) => low)), Math.max(...all.map(({ high }) => high))] : [0, 1];
  const spare = (most - least) * 0.05 || Math.abs(most) * 0.05 || 0.5;
  const [low, high] = [least - spare, most + spare];
  const point = (index, value) => [box.x + ((index + 0.5) / count) * box.width, box.y + ((high - value) / (high - low)) * box.height];

  for (const tick of ticks(low, high, Math.max(box.height / 30, 2))) {
    const [, y] = point(0, tick);
    gfx.line([[box.x, y], [box.x + box.width, y]], theme.line);
    gfx.text(number(Number(tick.toPrecision(10)), 4), box.x - 5, y, { size: 11, align: "right", fit: box.x - 20 });
  }
  gfx.text("V(s)", 7, box.y + box.height / 2, { size: 11, upright: true });
  if (ui.layers.has("visits") && view.visits) {
    const visits = columnsOf({ v: view.visits, known: view.known }, layout.order, count).map((each) => Math.log1p(each?.high ?? 0));
    const tallest = Math.max(...visits, 1);
    gfx.faded(0.3, () => visits.forEach((each, index) => {
      gfx.box(box.x + (index / count) * box.width, box.y + box.height, box.width / count, (-each / tallest) * box.height, theme.wall);
    }));
  }
  const curve = (columns, ink, thickness, dash) => {
    let run = [];
    [...columns, null].forEach((each, index) => {
      if (each) return run.push(point(index, each.sum / each.size));
      if (run.length > 1) gfx.line(run, ink, thickness, dash);
      else if (run.length) gfx.disc(...run[0], thickness * 0.8, ink);
      run = [];
    });
  };
  const shared = count < layout.order.length;
  if (shared) {
    gfx.context.fillStyle = colour;
    gfx.faded(0.25, () => own.forEach((each, index) => {
      if (each) gfx.context.fillRect(box.x + index, point(index, each.high)[1], 1, ((each.high - each.low) / (high - low)) * box.height);
    }));
  }
  curve(right, theme.muted, 1, [3, 3]);
  curve(own, colour, shared ? 1.2 : 2);
  const key = [exact && "dashed: exact", shared && "mean and range"].filter(Boolean).join(" · ");
  if (box.height > 50) gfx.text(key, box.x + 6, box.y - 9, { size: 11, align: "left", halo: theme.paper });
}

/** Actions go upwards. Where several states or actions share a pixel, it shows one's value, and is marked by the share that is chosen. */
function paintPolicy(gfx, box, { layout, view, scale, ui, colour }) {
  const { theme } = gfx;
  const { order, actions, actionNumbers } = layout;
  const n = actions.length;
  const [columns, rows] = [Math.min(order.length, Math.floor(box.width / 2)), Math.min(n, Math.floor(box.height / 2))];
  const [cellWidth, cellHeight] = [box.width / columns, box.height / rows];
  const coloured = ui.colouring === "q" && view.q;
  const corner = (cell) => [box.x + (cell % columns) * cellWidth, box.y + Math.floor(cell / columns) * cellHeight];
  const cellOf = (index, action) => (rows - 1 - Math.floor((action * rows) / n)) * columns + Math.floor((index * columns) / order.length);

  if (coloured) {
    gfx.pixels(box.x, box.y, columns, rows, [cellWidth, cellHeight], (cell) => {
      const state = order[Math.ceil(((cell % columns) * order.length) / columns)];
      const value = view.q[state * n + Math.ceil(((rows - 1 - Math.floor(cell / columns)) * n) / rows)];
      return value === -Infinity ? theme.paper : view.known[state] ? scale.colour(value) : theme.empty;
    });
  }
  const marks = tickMarks(n, actionNumbers, (action) => actions[action], box.height / (actionNumbers ? 22 : 13));
  for (const [action] of coloured ? [] : marks) {
    const y = box.y + box.height - ((action + 0.5) / n) * box.height;
    gfx.line([[box.x, y], [box.x + box.width, y]], theme.line);
  }
  labelLeft(gfx, box, n, marks, box.x - 20);
  gfx.text("action", 7, box.y + box.height / 2, { size: 11, upright: true });
  gfx.line([[box.x, box.y + box.height], [box.x + box.width, box.y + box.height]], theme.wall);

  const weigh = (weights) => {
    const sums = new Float32Array(columns * rows);
    order.forEach((state, index) => {
      for (let action = 0; action < n && view.known[state]; action++) if (weights[state * n + action]) sums[cellOf(index, action)] += weights[state * n + action];
    });
    return sums;
  };
  const radius = Math.min(Math.max(Math.min(cellWidth, cellHeight) * 0.42, 1.6), 5);
  const mark = (weights, ink, opacity, ring) => {
    const sums = weigh(weights);
    const most = sums.reduce((a, b) => Math.max(a, b), 0);
    const crowded = columns < order.length || sums.filter(Boolean).length > 6 * columns;
    if (crowded) return paintShares(gfx, box, columns, rows, sums.map((sum) => opacity * Math.sqrt(sum / most)), ring || ink);
    sums.forEach((sum, cell) => {
      if (sum < 0.02 * most || !sum) return;
      const [x, y] = corner(cell);
      gfx.context.globalAlpha = opacity * Math.sqrt(sum / most);
      gfx.disc(x + cellWidth / 2, y + cellHeight / 2, radius, ink, ring, 0.8);
    });
    gfx.context.globalAlpha = 1;
  };
  const chosen = view.best ?? view.policy;
  if (ui.layers.has("arrows") && chosen) {
    const hasBars = actionNumbers?.[0] >= 0 && !coloured && view.best && columns === order.length;
    if (hasBars) paintLowest(gfx, box, order, n, view, colour);
    if (view.tied) mark(view.tied, coloured ? "#ffffff" : colour, coloured ? 0.75 : 0.4);
    mark(chosen, coloured || colour !== theme.muted ? colour : theme.text, 1, coloured && "#ffffff");
    const key = view.best ? ["dots: greedy", view.tied && "pale: as good", hasBars && "bars: the lowest"] : ["dots: probability"];
    if (box.height > 70) gfx.text(key.filter(Boolean).join(" · "), box.x + 6, box.y - 9, { size: 11, align: "left", halo: theme.paper, fit: box.width - 8 });
  }
  const wrong = ui.layers.has("mistakes") && view.wrong?.[ui.reference];
  if (!wrong) return;
  const shares = columnsOf({ v: wrong, known: view.known }, order, columns).map((each) => (each?.sum ? 0.3 + (0.7 * each.sum) / each.size : 0));
  paintShares(gfx, { ...box, y: box.y + box.height - 3, height: 9 }, columns, 1, shares, theme.danger);
}

/** A stripe through the middle of each cell, as opaque as its share. It is one image, which is far quicker than a shape for each. */
function paintShares(gfx, { x, y, width, height }, columns, rows, shares, ink) {
  const thirds = height / rows >= 4 ? 3 : 1;
  const image = new ImageData(columns, rows * thirds);
  const [words, colour] = [new DataView(image.data.buffer), parseInt(ink.slice(1), 16) * 256];
  shares.forEach((share, cell) => {
    const row = Math.floor(cell / columns) * thirds + (thirds >> 1);
    if (share) words.setUint32(4 * (row * columns + (cell % columns)), colour + Math.round(255 * share));
  });
  gfx.image(image, x, y, width, height);
}

/** A bar up to the lowest of each state's best actions. */
function paintLowest(gfx, box, order, n, view, colour) {
  const pitch = box.width / order.length;
  gfx.faded(0.35, () => order.forEach((state, index) => {
    const lowest = view.known[state] ? (view.tied ?? view.best).subarray(state * n, (state + 1) * n).indexOf(1) : -1;
    if (lowest >= 0) gfx.box(box.x + (index + 0.1) * pitch, box.y + box.height, pitch * 0.8, (-(lowest + 0.5) / n) * box.height, colour);
  }));
}
