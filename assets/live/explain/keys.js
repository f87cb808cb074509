// Which key takes which action, from the names of an environment's actions.

import { actionNames } from "../names.js";

const [LEFT, RIGHT, UP, DOWN, SPACE] = ["arrowleft", "arrowright", "arrowup", "arrowdown", " "];
const CAPS = { [LEFT]: "←", [RIGHT]: "→", [UP]: "↑", [DOWN]: "↓", [SPACE]: "Space" };
const NAMES = {
  [LEFT]: ["left", "push left", "steer left", "torque −1"],
  [UP]: ["up", "main engine"],
  [DOWN]: ["down"],
  [RIGHT]: ["right", "push right", "steer right", "torque +1"],
  [SPACE]: ["coast", "stay", "no torque", "noop"],
  p: ["pick up"],
  d: ["drop off"],
  s: ["stick"],
  h: ["hit"],
  f: ["fire"],
};
const ORDER = Object.keys(NAMES);
const DIGITS = "1234567890";

/** Whether a person can take every action: the keys reach two continuous parts, and listed actions have buttons too. */
export function hasKeys({ controls, actions }) {
  return controls ? controls.length <= 2 : actions?.length !== 0;
}

/** Each is { key, cap, name, action }, with no key once the digits have run out. The one on the space bar is also what happens while no key is held. */
export function bindings(layout, { legal, masked, dimensions }, position) {
  const listed = legal ? discrete(actionNames(layout, position), legal, masked) : continuous(layout.controls, dimensions);
  return listed.map((each) => ({ ...each, cap: CAPS[each.key] ?? each.key?.toUpperCase() }));
}

/** Under action masks, an action keeps its digit from step to step if there are enough digits. */
function discrete(names, legal, masked) {
  const free = new Set(ORDER);
  const keyed = legal.map((action, index) => {
    const name = names[action];
    const key = [...free].find((each) => NAMES[each].includes(name)) ?? DIGITS[masked && names.length <= DIGITS.length ? action : index];
    free.delete(key);
    return { action, name, key };
  });
  return keyed.sort((one, other) => ORDER.indexOf(one.key) - ORDER.indexOf(other.key));
}

/** The last part of the action goes left and right, and one before it up. */
function continuous(controls, dimensions) {
  const push = (axis, value) => Array.from({ length: dimensions }, (_, at) => (at === axis ? value : 0));
  const last = dimensions - 1;
  return [
    { key: LEFT, name: `${controls[last].name} ${controls[last].glyphs[0]}`, action: push(last, -1) },
    ...(last ? [{ key: UP, name: controls[0].name, action: push(0, 1) }] : []),
    { key: RIGHT, name: `${controls[last].name} ${controls[last].glyphs[1]}`, action: push(last, 1) },
    { key: SPACE, name: "nothing", action: push(0, 0) },
  ];
}

/** The action while these bindings are held, latest last. Without a no-op action, the actions are taken in turn. */
export function heldAction(all, held, turn) {
  const pressed = held.map(({ action }) => action);
  if (!pressed.length) return (all.find(({ key }) => key === SPACE) ?? all[turn % all.length]).action;
  return Array.isArray(pressed[0]) ? pressed[0].map((_, axis) => pressed.reduce((sum, action) => sum + action[axis], 0)) : pressed.at(-1);
}
