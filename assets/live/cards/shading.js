// How the state map is coloured: by value, by the most probable action, or by the amount of a continuous one.

import { Scale } from "../../common/theme.js";
import { normalised } from "../painters/playing.js";

const NEUTRAL = "#eef0f4";
const [LOW, HIGH] = ["#3f8be0", "#ec8a35"];
const CHOICES = [LOW, HIGH, "#2fb08a", "#cf74b2", "#c9b63a", "#8893a6"];
const INK = "#151b29";

function paled(colour, strength) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => Math.round(channel(NEUTRAL, at) + (channel(colour, at) - channel(NEUTRAL, at)) * strength));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** The probability of a cell's most probable action, rescaled: 0 for a uniform policy, 1 for a deterministic one. */
export function confidence({ chances, action }, cell) {
  const n = chances.length / action.length;
  return n > 1 ? Math.max((chances[cell * n + action[cell]] * n - 1) / (n - 1), 0) : 1;
}

/** `colour(cell)`, `ink(cell)`, and what the legend should say. `colouring` is "v", "policy" or "second". */
export function shadingOf(map, layout, colouring) {
  if (colouring !== "policy" && colouring !== "second") {
    const scale = new Scale(map.stops);
    return { colour: (cell) => scale.colour(map.value[cell]), ink: (cell) => scale.ink(map.value[cell]), legend: { name: "V(s)", stops: scale.stops } };
  }
  if (map.chances) {
    const swatches = layout.actions.map((name, action) => [name, CHOICES[action % CHOICES.length]]);
    return { colour: (cell) => paled(swatches[map.action[cell]][1], confidence(map, cell)), ink: () => INK, legend: { name: "Paler is less probable", swatches } };
  }
  const which = Number(colouring === "second");
  const control = layout.controls[which];
  const colour = (cell) => {
    const amount = normalised(control, map.action[cell * layout.controls.length + which]);
    return paled(amount < 0 ? LOW : HIGH, Math.min(Math.abs(amount), 1) || 0);
  };
  const stops = Array.from({ length: 9 }, (_, index) => control.low + ((control.high - control.low) * index) / 8);
  return { colour, ink: () => INK, legend: { name: control.name, stops, gradient: `linear-gradient(to right, ${LOW}, ${NEUTRAL}, ${HIGH})` } };
}
