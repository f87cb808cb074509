// What the plots of a large MDP share: axes, and pictures that are made once for each frame.

import { number, ticks } from "../../common/format.js";

const TICK = { size: 11 };
const PICTURES = new WeakMap();

/** Where to label an axis of `count` places, as [index, words]: at round `numbers`, or else with a few of the names. */
export function tickMarks(count, numbers, nameOf, room) {
  if (numbers && count > room) {
    const round = ticks(numbers[0], numbers.at(-1), Math.max(room, 2), numbers.every(Number.isInteger) ? 1 : 0);
    const marks = round.map((value) => numbers.findIndex((each) => each >= value - 1e-9)).filter((index) => index >= 0);
    return [...new Set([...(marks[0] > (0.6 * count) / room ? [0] : []), ...marks])].map((index) => [index, number(numbers[index])]);
  }
  const every = Math.ceil(count / Math.max(Math.floor(room), 1));
  return Array.from({ length: Math.ceil(count / every) }, (_, at) => [at * every, numbers ? number(numbers[at * every]) : nameOf(at * every)]);
}

export function labelBottom(gfx, { x, y, width, height }, count, marks) {
  for (const [index, words] of marks) {
    const half = gfx.measure(words, TICK) / 2;
    const at = x + ((index + 0.5) / count) * width;
    gfx.line([[at, y + height], [at, y + height + 3]], gfx.theme.wall);
    gfx.text(words, Math.min(Math.max(at, half), x + width + 6 - half), y + height + 11, TICK);
  }
}

export function labelLeft(gfx, { x, y, height }, count, marks, fit) {
  for (const [index, words] of marks) gfx.text(words, x - 5, y + height - ((index + 0.5) / count) * height, { ...TICK, align: "right", fit });
}

/** The agent moves between frames, but the values do not. So `paint(gfx)` draws on a canvas that is kept until `key` changes. */
export function paintOnce(gfx, width, height, view, key, paint) {
  const { context, theme } = gfx;
  const whole = `${key} ${width} ${height} ${context.canvas.width} ${theme.key}`;
  const kept = PICTURES.get(context.canvas) ?? { canvas: new OffscreenCanvas(1, 1) };
  if (kept.view !== view || kept.key !== whole) {
    const own = Object.assign(kept.canvas, { width: context.canvas.width, height: context.canvas.height }).getContext("2d");
    own.setTransform(context.getTransform());
    Object.assign(own, { lineJoin: "round", lineCap: "round" });
    paint(new gfx.constructor(own, theme));
    PICTURES.set(context.canvas, Object.assign(kept, { view, key: whole }));
  }
  context.drawImage(kept.canvas, 0, 0, width, height);
}

/** What decides a picture besides its view. The scale moves with every frame, so it counts only where it is `scaled`. */
export const choicesOf = ({ ui, scale, colour }, scaled) => `${ui.colouring} ${[...ui.layers]} ${ui.reference} ${scaled && scale.stops} ${colour}`;
