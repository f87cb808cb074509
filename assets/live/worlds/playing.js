// An agent at play: scenery drawn from its observation, the world's own frames, or a plot of its observations.

import { number, signed } from "../format.js";
import { paintReadings } from "./readings.js";
import { paintScenery } from "./scenery.js";

const LINE = 16;
const MOST_NOTE_LINES = 5;
const TOTAL_WIDTH = 132;

export const bestAction = (preferences) => preferences.indexOf(Math.max(...preferences));

/** How far an amount of a continuous action is from its middle, from −1 to 1. */
export const lean = ({ low, high }, amount) => (2 * amount - low - high) / (high - low) || 0;

/** The actions' names and symbols. Action values cut continuous ones into `n` combinations of levels. */
export function actionsOf({ actions, glyphs, controls }, n) {
  if (actions) return { names: actions, glyphs };
  const bins = Math.round(n ** (1 / controls.length));
  const levels = Array.from({ length: n }, (_, action) =>
    controls.map(({ low, high }, which) => low + ((high - low) * (Math.floor(action / bins ** (controls.length - 1 - which)) % bins)) / (bins - 1)));
  const symbol = (amount, which) => {
    const push = lean(controls[which], amount);
    return Math.abs(push) < 1e-6 ? "" : controls[which].glyphs[Number(push > 0)];
  };
  return {
    levels,
    names: levels.map((amounts) => `${controls.length > 1 ? "" : `${controls[0].name} `}${amounts.map((amount) => signed(Number(amount.toFixed(2)))).join(", ")}`),
    glyphs: levels.map((amounts) => amounts.map(symbol).join("") || "·"),
  };
}

/** What the agent does at this moment: a numbered `action`, or the `amounts` of continuous ones. */
function choiceOf(layout, { cut, q, chances, action }) {
  if (cut) return {};
  const preferences = q ?? chances;
  if (!preferences) return layout.controls ? { amounts: action } : { action: action?.[0] };
  return layout.controls ? { amounts: actionsOf(layout, q.length).levels[bestAction(q)] } : { action: bestAction(preferences) };
}

function wrapped(pen, words, width) {
  const lines = [];
  for (const word of words ? words.split(" ") : []) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && pen.measure(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.slice(0, MOST_NOTE_LINES);
}

/** The return so far, and as many of the episodes before as fit beside it. */
function paintReturns(pen, width, { total, ended, earlier = [] }) {
  const rounded = (value) => number(Math.abs(value) < 10 ? Number(value.toFixed(2)) : Math.round(value));
  const style = { size: 13, halo: pen.theme.paper };
  const ending = ended ? { weight: 700, colour: pen.theme.text } : {};
  pen.text(`${ended ? "episode over" : "this episode"}: ${rounded(total)}`, 2, 9, { ...style, ...ending, align: "left" });
  const lists = earlier.map((_, index) => `before: ${earlier.slice(0, index + 1).map(rounded).reverse().join(" · ")}`);
  const fitting = lists.findLast((words) => pen.measure(words, style) < width - TOTAL_WIDTH);
  if (fitting) pen.text(fitting, width - 2, 9, { ...style, align: "right" });
}

export function paintPlaying(pen, width, height, { layout, moment, colour }) {
  // Under the picture: the world's own words, such as a mission, and why it has no frames.
  const lines = [...wrapped(pen, moment.caption && `“${moment.caption}”`, width - 8), ...wrapped(pen, moment.note, width - 8)];
  const room = height - lines.length * LINE;
  lines.forEach((words, index) => pen.text(words, width / 2, room + (index + 0.5) * LINE, { fit: width }));
  if (moment.readings) {
    paintReadings(pen, 2, 22, width - 8, room - 24, { layout, moment, colour });
  } else if (moment.shape.length > 1) {
    const [rows, columns] = moment.shape;
    const zoom = Math.min((width - 8) / columns, (room - 28) / rows);
    const [left, top] = [(width - columns * zoom) / 2, 10 + (room - rows * zoom) / 2];
    pen.box(left - 4, top - 4, columns * zoom + 8, rows * zoom + 8, pen.theme.wall, 4);
    pen.picture(left, top, columns, rows, zoom, moment.picture);
  } else {
    paintScenery(pen, width, height, layout.scenery, { observation: moment.picture, colour, ...choiceOf(layout, moment) });
  }
  paintReturns(pen, width, moment);
  return { under: () => null, place: () => null, spots: () => [] };
}
