// An agent's episode: scenery drawn from its observation, the environment's rendered frames, or a plot of its observations.

import { number } from "../../common/format.js";
import { paintObservations } from "./observations.js";
import { paintScenery } from "./scenery.js";

const LINE = 16;
const MOST_NOTE_LINES = 5;
const TOTAL_WIDTH = 132;

export const bestAction = (preferences) => preferences.indexOf(Math.max(...preferences));

/** How far an amount of a continuous action is from its middle, from −1 to 1. */
export const normalised = ({ low, high }, amount) => (2 * amount - low - high) / (high - low) || 0;

/** What the agent does at this moment: a numbered `action`, or the `amounts` of continuous ones. */
function choiceOf(layout, { cut, q, probabilities, action, binned }) {
  if (cut) return {};
  const preferences = q ?? probabilities;
  if (!preferences) return layout.controls ? { amounts: action } : { action: action?.[0] };
  return layout.controls ? { amounts: binned.levels[bestAction(q)] } : { action: bestAction(preferences) };
}

function wrapped(gfx, words, width) {
  const lines = [];
  for (const word of words ? words.split(" ") : []) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && gfx.measure(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.slice(0, MOST_NOTE_LINES);
}

/** The return so far, and as many of the episodes before as fit beside it. */
function paintReturns(gfx, width, { total, ended, earlier = [] }) {
  const rounded = (value) => number(Math.abs(value) < 10 ? Number(value.toFixed(2)) : Math.round(value));
  const style = { size: 13, halo: gfx.theme.paper };
  const ending = ended ? { weight: 700, colour: gfx.theme.text } : {};
  gfx.text(`${ended ? "episode over" : "this episode"}: ${rounded(total)}`, 2, 9, { ...style, ...ending, align: "left" });
  const lists = earlier.map((_, index) => `previous: ${earlier.slice(0, index + 1).map(rounded).reverse().join(" · ")}`);
  const fitting = lists.findLast((words) => gfx.measure(words, style) < width - TOTAL_WIDTH);
  if (fitting) gfx.text(fitting, width - 2, 9, { ...style, align: "right" });
}

export function paintPlaying(gfx, width, height, { layout, moment, colour }) {
  // Under the picture: the observation's text, such as a mission, and why it has no frames.
  const lines = [...wrapped(gfx, moment.caption && `“${moment.caption}”`, width - 8), ...wrapped(gfx, moment.note, width - 8)];
  const room = height - lines.length * LINE;
  lines.forEach((words, index) => gfx.text(words, width / 2, room + (index + 0.5) * LINE, { fit: width }));
  if (moment.readings) {
    paintObservations(gfx, 2, 22, width - 8, room - 24, { layout, moment, colour });
  } else if (moment.shape.length > 1) {
    const [rows, columns] = moment.shape;
    const zoom = Math.min((width - 8) / columns, (room - 28) / rows);
    const [left, top] = [(width - columns * zoom) / 2, 10 + (room - rows * zoom) / 2];
    gfx.box(left - 4, top - 4, columns * zoom + 8, rows * zoom + 8, gfx.theme.wall, 4);
    gfx.picture(left, top, columns, rows, zoom, moment.picture);
  } else {
    paintScenery(gfx, width, height, layout.scenery, { observation: moment.picture, colour, ...choiceOf(layout, moment) });
  }
  paintReturns(gfx, width, moment);
  return { under: () => null, place: () => null, spots: () => [] };
}
