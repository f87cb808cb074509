// Environments with few states: a bar for each action's value, and a tick for the exact one. An actor's bars are probabilities.

import { number, percent, ticks } from "../../common/format.js";
import { legible } from "../../common/theme.js";
import { paintReward } from "./grid.js";

export const barsAspect = () => 2.4;

export function paintBars(gfx, width, height, { layout, view, exact, scale, ui, motion, colour, now, hover }) {
  const n = layout.actions.length;
  const valuesOf = (source, { state, actions }) => actions.map((_, action) => source?.[view.actor ? "policy" : "q"]?.[state * n + action] ?? source?.v[state]);
  const all = layout.groups.flatMap((group) => [...valuesOf(view, group), ...valuesOf(exact, group)]).concat(scale.stops).filter(Number.isFinite); // the stops span all arms
  const extent = Math.ceil(Math.max(...all.map(Math.abs), 0.5) * 2) / 2;
  // A small card keeps the scale and the actions' names, and gives up the probabilities and the axis title.
  const roomy = height > 170 && width > 300;
  const titled = roomy || (layout.groups.length > 1 && height > 90);
  const [left, top, bottom] = roomy ? [46, 34, height - 44] : [24, titled ? 20 : 6, height - 16];
  const small = roomy ? 12 : 11;
  const [low, high] = view.actor ? [0, 1] : [-extent, extent];
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
  const slotsOf = (group) => Math.max(group.actions.length, group.actions.join("").length * 0.27, 3.5);
  const slot = (width - left) / layout.groups.reduce((sum, group) => sum + slotsOf(group) + 0.6, -0.6);

  for (const tick of ticks(low, high, Math.min((bottom - top) / 26, 4))) {
    gfx.line([[left, y(tick)], [width, y(tick)]], tick ? gfx.theme.line : gfx.theme.wall);
    gfx.text(number(tick), left - 4, y(tick), { size: 11, align: "right" });
  }
  if (roomy) gfx.text(`${view.actor ? "probability" : "value"}${exact ? " (tick: exact)" : ""}`, 8, (top + bottom) / 2, { upright: true });

  motion?.at(now);
  let edge = left;
  const edges = layout.groups.map((group) => {
    const [span, start] = [slotsOf(group) * slot, edge];
    const pitch = span / group.actions.length;
    if (layout.groups.length > 1 && hover?.state === group.state) gfx.box(start, 1, span, height - 2, null, 6, gfx.theme.wall);
    if (titled) gfx.text(group.title, start + span / 2, roomy ? 12 : 8, { size: small + 1, weight: 600, colour: gfx.theme.text, fit: span });
    const exactValues = valuesOf(exact, group);
    valuesOf(view, group).forEach((value, action) => {
      const [x, half] = [start + (action + 0.5) * pitch, Math.min(pitch * 0.32, 30)];
      const isThis = (move) => move?.state === group.state && move.action === action;
      if (isThis(motion?.latest)) gfx.faded(0.13, () => gfx.box(x - pitch / 2, top, pitch, bottom - top, colour, 6));
      const barTop = Math.min(y(value), y(0));
      gfx.box(x - half, barTop, 2 * half, Math.max(Math.abs(y(value) - y(0)), 1), view.actor ? colour : scale.colour(value), 2, gfx.theme.wall);
      if (exact) gfx.line([[x - half - 3, y(exactValues[action])], [x + half + 3, y(exactValues[action])]], gfx.theme.text, 2);
      const best = view.best?.[group.state * n + action] && ui.layers.has("arrows");
      gfx.text(group.actions[action], x, bottom + (roomy ? 13 : 10), { size: small, weight: best ? 700 : 400, colour: best ? legible(colour, gfx.theme) : undefined, fit: pitch - 2 });
      if (roomy) gfx.text(percent(view.policy[group.state * n + action]).replace(" ", pitch < 28 ? "" : " "), x, bottom + 30, { size: 11, fit: pitch - 2 });
      if (ui.layers.has("numbers")) gfx.text(number(value, 2), x, barTop - 9, { colour: gfx.theme.text, halo: gfx.theme.paper });
      for (const popup of motion?.popups.filter(isThis) ?? []) paintReward(gfx, popup, x, top + 32, 14);
    });
    edge += span + 0.6 * slot;
    return edge;
  });
  if (roomy) gfx.text("prob.", left - 6, bottom + 30, { size: 11, align: "right" });

  const under = (x) => ({ state: layout.groups[Math.max(edges.findIndex((right) => x < right), 0)].state });
  const place = (state) => {
    const index = layout.groups.findIndex((group) => group.state === state);
    return index < 0 ? null : { x: ((edges[index - 1] ?? left) + edges[index] - 0.6 * slot) / 2, y: top + 14, size: 28 };
  };
  return { under, place, spots: () => layout.groups.map(({ state }) => place(state)) };
}
