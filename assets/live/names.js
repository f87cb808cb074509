// What states and actions are called.

export function stateName(layout, state) {
  if (layout.labels) return layout.labels[state];
  return layout.blind ? "any cell" : cellName(layout, state);
}

/** Whether cells are coloured by the values of states alone. */
export const isByState = ({ kind }) => kind === "panels" || kind === "heatmaps";

export const cellName = ({ rows: [{ length }] }, cell) => `(${Math.floor(cell / length)}, ${cell % length})`;

/** In some environments the action names depend on the state. */
export const actionNames = (layout, state) => layout.groups?.find((group) => group.state === state)?.actions ?? layout.actions;
