// Text alternatives of the environments, for screen readers.

import { count, number, percent } from "../../common/format.js";
import { actionNames, cellName, stateName } from "../names.js";
import { readMoves } from "./motion.js";

export const TERRAIN = { "#": "Wall", X: "Trap", C: "Cliff", S: "Start", G: "Goal" };
const MOST_DESCRIBED = 12; // actions of a state, the best first

/** A few sentences on what an environment's view shows now. */
export function describeEnvironment({ layout, view, moment }) {
  const { rows } = layout;
  const [place, path] = [layout.kind === "grid" ? cellName : stateName, rows && view.path];
  return [
    view.v && (layout.kind === "grid" ? `A grid of ${rows.length} by ${rows[0].length} cells` : `${count(view.v.length)} state${view.v.length > 1 ? "s" : ""}`),
    view.v && view.position !== undefined && `The agent is at ${place(layout, view.position)}`,
    path && (path.arrived ? `The greedy path ends after ${count(readMoves(path.moves).length)} steps` : "The greedy path does not arrive"),
    view.v && layout.kind === "bars" && layout.groups.map(({ state, title }) => `${title}: ${describeValues(layout, view, state)}`).join(". "),
    moment && `The agent is playing, with a return of ${number(Math.round(moment.total))} so far in this episode`,
    moment?.caption,
  ];
}

/** The cell or state under the keyboard's cursor. */
export function describeSpot({ layout, view }, { cell, state }) {
  const name = layout.kind === "grid" ? cellName(layout, cell) : stateName(layout, state);
  const terrain = layout.kind === "grid" && TERRAIN[layout.rows.join("")[cell]];
  const values = state !== undefined && (view.known[state] ? describeValues(layout, view, state) : "not visited");
  return [name, terrain, values].filter(Boolean).join(", ");
}

export function describeValues(layout, { q, v, policy, actor }, state) {
  if (!q && !actor) return `value ${number(v[state])}`;
  const [source, format] = q ? [q, number] : [policy, percent];
  const pairs = actionNames(layout, state).map((name, action) => [name, source[state * layout.actions.length + action]]);
  const legal = pairs.filter(([, value]) => Number.isFinite(value));
  return (legal.length > MOST_DESCRIBED ? legal.sort((a, b) => b[1] - a[1]).slice(0, MOST_DESCRIBED) : legal).map(([name, value]) => `${name} ${format(value)}`).join(", ");
}
