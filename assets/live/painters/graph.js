// An MDP as the textbook draws one: circles are states, dots are actions, and arrows carry a probability and a reward.

import { number, signed } from "../../common/format.js";
import { flagCorner } from "./cells.js";
import { paintReward } from "./grid.js";

const LONGEST_LABEL = 130; // pixels
const ALL_LABELS_UP_TO = 18; // outcomes; a larger graph labels only the state in focus

export const graphAspect = () => 1.9;

const distance = ([x, y], [toX, toY]) => Math.hypot(toX - x, toY - y) || 1;
const between = (from, to, share) => from.map((value, axis) => value + (to[axis] - value) * share);

/** A function from 0 … 1 to a point on an arc. */
function arc(from, to, bend) {
  const [x, y] = between(from, to, 0.5);
  const control = [x + (to[1] - from[1]) * bend, y - (to[0] - from[0]) * bend];
  return (share) => between(between(from, control, share), between(control, to, share), share);
}

const widthOf = (gfx, words, style) => Math.min(gfx.measure(words, style), LONGEST_LABEL);

/** Each label takes the first of its spots that is free. `taken` lists boxes by their centre and half their sides. */
function paintLabels(gfx, labels, taken, width) {
  for (const { words, spots, style } of labels) {
    const half = widthOf(gfx, words, style) / 2 + 1;
    const boxes = spots.map(([x, y]) => [Math.min(Math.max(x, half), width - half), y, half, 7]);
    const free = (box, index) => box[0] === spots[index][0] && taken.every((other) => [0, 1].some((axis) => Math.abs(box[axis] - other[axis]) >= box[axis + 2] + other[axis + 2]));
    taken.push(boxes.find(free) ?? boxes[0]);
    gfx.text(words, ...taken.at(-1).slice(0, 2), { ...style, halo: gfx.theme.paper, fit: LONGEST_LABEL });
  }
}

export function paintGraph(gfx, width, height, { layout, view, scale, ui, motion, colour, now, hover }) {
  const { theme } = gfx;
  const radius = Math.min(Math.max(Math.sqrt((width * height) / (layout.states.length + layout.choices.length)) * 0.21, 7), 34);
  const labelled = radius >= 13 && width > 340;
  const margin = [radius + (labelled ? 26 : 4), radius + (labelled ? 10 : 4)];
  const at = ([x, y]) => [margin[0] + x * (width - 2 * margin[0]), margin[1] + y * (height - 2 * margin[1])];
  const centres = layout.states.map((state) => at(state.at));
  const n = layout.actions.length;
  const focus = hover?.state ?? motion?.position;
  const few = layout.choices.reduce((sum, { outcomes }) => sum + outcomes.length, 0) <= ALL_LABELS_UP_TO;
  const route = (choice, next, twin = 0) => arc(at(choice.at), centres[next], (next === choice.state ? 0.55 : 0.08) + 0.3 * twin);

  const labels = [];
  for (const choice of layout.choices) {
    const [dot, pair] = [at(choice.at), choice.state * n + choice.action];
    const weight = !ui.layers.has("arrows") || !view.known[choice.state] ? 0 : (view.best ?? view.policy)[pair];
    gfx.line([centres[choice.state], dot], theme.wall, 1.5);
    if (weight > 0.02) gfx.line([centres[choice.state], dot], colour, 1 + weight * Math.max(radius * 0.18, 2));
    const annotated = labelled && (few || choice.state === focus);
    const leaving = [centres[choice.state]];
    choice.outcomes.forEach(({ next, probability, reward }, index) => {
      const curve = route(choice, next, choice.outcomes.slice(0, index).filter((other) => other.next === next).length);
      const points = Array.from({ length: 41 }, (_, step) => curve(step / 40)).filter((point) => distance(point, centres[next]) > radius + 3);
      if (points.length < 3) return;
      const [before, tip] = [points.at(-3), points.at(-1)];
      gfx.line(points, theme.wall, 0.8 + probability);
      gfx.arrow(...tip, [1, 0].map((axis) => (tip[axis] - before[axis]) / distance(before, tip)), 1, 1, labelled ? 9 : 5, theme.wall);
      const words = [probability < 1 && `p ${number(probability, 2)}`, reward && `r ${signed(reward)}`].filter(Boolean).join(", ");
      const spots = [0.55, 0.4, 0.7, 0.28, 0.8].map((along) => points[Math.floor(points.length * along)]);
      if (annotated && words) labels.push({ words, spots, style: { size: 11.5 } });
      leaving.push(curve(0.2));
    });
    const value = view.known[choice.state] ? view.q?.[pair] : undefined;
    const size = Math.max(radius * 0.26, 3);
    gfx.disc(...dot, size, value === undefined || ui.colouring !== "q" ? theme.text : scale.colour(value), theme.text);
    if (ui.layers.has("traces") && view.traces?.[pair] > 0.005 && view.q) gfx.disc(...dot, size + 2 + 4 * Math.min(view.traces[pair], 1), null, theme.trace, 2);
    if (!annotated) continue;
    const words = layout.actions[choice.action] + (value === undefined ? "" : `: ${number(value)}`);
    const style = { size: 13, weight: weight > 0.5 ? 700 : 400, colour: theme.text };
    const reach = [widthOf(gfx, words, style) / 2 + size + 3, size + 10];
    const sides = [[0, -1], [0, 1], [1, 0], [-1, 0]];
    const blocked = ([right, down]) => Math.max(...leaving.map((point) => (right * (point[0] - dot[0]) + down * (point[1] - dot[1])) / distance(point, dot))) + 0.3 * Math.abs(right);
    labels.unshift({ words, style, spots: sides.sort((a, b) => blocked(a) - blocked(b)).map((side) => dot.map((value, axis) => value + side[axis] * reach[axis])) });
  }

  layout.states.forEach(({ ends }, state) => {
    const [[x, y], value, known] = [centres[state], view.v[state], view.known[state] && !ends];
    const ink = known ? scale.ink(value) : theme.text;
    gfx.box(x - radius, y - radius, 2 * radius, 2 * radius, known ? scale.colour(value) : theme.empty, ends ? 4 : radius, ...(state === hover?.state ? [theme.text, 3] : [theme.wall, 1.5]));
    const valued = known && radius >= 11 && Number.isFinite(value);
    if (radius >= 10) gfx.text(layout.labels[state], x, y - (valued ? radius * 0.28 : 0), { size: Math.min(radius * 0.7, 14), weight: 700, colour: ink, fit: radius * 1.75 });
    if (valued) gfx.text(number(value), x, y + radius * 0.38, { size: Math.min(radius * 0.7, 13), colour: ink, fit: radius * 1.5 });
    if (ui.layers.has("mistakes") && view.wrong?.[ui.reference]?.[state]) flagCorner(gfx, x + radius, y - radius, radius * 0.45);
  });
  paintLabels(gfx, labels, centres.map(([x, y]) => [x, y, radius, radius]), width);

  const moving = motion?.at(now);
  const taken = moving && layout.choices.find(({ state, action }) => state === moving.state && action === moving.action);
  if (taken && moving.along < 1) {
    const half = moving.along * 2;
    gfx.disc(...(half < 1 ? between(centres[taken.state], at(taken.at), half) : route(taken, moving.next)(half - 1)), radius * 0.3, colour, "#ffffff", 2);
  } else if (motion?.position !== undefined) gfx.disc(...centres[motion.position], radius + 4, null, colour, 3.5);
  for (const popup of motion?.popups ?? []) paintReward(gfx, popup, centres[popup.next][0], centres[popup.next][1] - radius, 17);

  const under = (x, y) => {
    const state = centres.findIndex((centre, index) => !layout.states[index].ends && distance(centre, [x, y]) < radius + 4);
    return state < 0 ? null : { state };
  };
  const place = (state) => ({ x: centres[state][0], y: centres[state][1], size: 2 * radius });
  return { under, place, spots: () => layout.states.flatMap(({ ends }, state) => (ends ? [] : place(state))) };
}
