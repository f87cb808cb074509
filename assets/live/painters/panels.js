// States as matrices over two variables (Blackjack, discretised observations, a user's own), beside a picture of the environment.

import { number } from "../../common/format.js";
import { flagCorner } from "./cells.js";
import { bestAction, paintPlaying } from "./playing.js";
import { paintScenery } from "./scenery.js";

const MARGIN = { left: 50, top: 20, bottom: 36, gap: 14 };
const SMALL_MARGIN = { left: 15, top: 13, bottom: 13, gap: 6 }; // for the names, without ticks

export const panelsAspect = (layout) => layout.panels.length + 1.2;

export function paintPanels(gfx, width, height, scene) {
  const { layout, view, scale, ui, motion, moment, colour } = scene;
  const { panels } = layout;
  const [rows, columns] = [panels[0].states.length, panels[0].states[0].length];
  const roomy = height > 150 && width > 300;
  const margin = roomy ? MARGIN : SMALL_MARGIN;

  // The picture goes on the left, or on top where the panels need the width.
  const showScenery = motion?.position !== undefined;
  const onTop = showScenery && width / height < panels.length * (layout.scenery === "blackjack" ? 0.8 : 1.2) + 0.3;
  const picture = !showScenery ? [0, 0] : onTop ? [width, height * (moment ? 0.45 : 0.33)] : [width * ((panels.length > 1 ? 0.24 : 0.36) + (moment ? 0.08 : 0)), height];
  if (moment) paintPlaying(gfx, ...picture, scene);
  else if (showScenery) paintScenery(gfx, ...picture, layout.scenery, { ...scene, observation: view.observation });
  const [areaLeft, areaTop] = onTop ? [0, picture[1]] : [picture[0], 0];
  const room = [width - areaLeft - margin.left - margin.gap * panels.length, height - areaTop - margin.top - margin.bottom];
  const cellHeight = Math.min(room[1] / rows, room[0] / panels.length / columns);
  const cellWidth = Math.min(room[0] / panels.length / columns, cellHeight * 1.5);
  const [panelWidth, panelHeight] = [cellWidth * columns, cellHeight * rows];
  const left = areaLeft + margin.left + (room[0] - panelWidth * panels.length) / 2;
  const top = areaTop + margin.top + (room[1] - panelHeight) / 2;
  const lefts = panels.map((_, index) => left + index * (panelWidth + margin.gap));

  const n = layout.actions.length;
  const wrong = ui.layers.has("mistakes") ? view.wrong?.[ui.reference] : undefined;
  const most = view.visits && Math.log1p(view.visits.reduce((a, b) => Math.max(a, b), 1));
  const outlines = [];
  panels.forEach((panel, index) => {
    panel.states.forEach((states, row) => states.forEach((state, column) => {
      const [x, y, value] = [lefts[index] + column * cellWidth, top + row * cellHeight, view.v[state]];
      const [middleX, middleY] = [x + cellWidth / 2, y + cellHeight / 2];
      gfx.context.fillStyle = view.known[state] && Number.isFinite(value) ? scale.colour(value) : gfx.theme.empty;
      gfx.context.fillRect(x, y, cellWidth - 0.6, cellHeight - 0.6);
      if (state === (moment?.state ?? motion?.position)) outlines.push([x, y, colour]);
      if (state === scene.hover?.state) outlines.push([x, y, gfx.theme.text]);
      if (!view.known[state]) return;
      if (ui.layers.has("visits") && most) {
        gfx.faded(0.4, () => gfx.disc(middleX, middleY, (cellHeight * 0.48 * Math.log1p(view.visits[state])) / most, gfx.theme.ink));
      }
      if (ui.layers.has("traces") && view.traces) {
        const each = view.traces.length / view.v.length;
        const strength = Math.min(Math.max(...view.traces.subarray(state * each, (state + 1) * each)), 1);
        if (strength > 0.005) gfx.disc(middleX, middleY, cellHeight * 0.45 * Math.sqrt(strength), gfx.theme.trace);
      }
      const best = view.best?.subarray(state * n, (state + 1) * n);
      const choice = view.actor
        ? layout.glyphs[bestAction(view.policy.subarray(state * n, (state + 1) * n))]
        : best?.indexOf(1) === best?.lastIndexOf(1) && layout.glyphs[best?.indexOf(1)];
      const words = ui.layers.has("numbers") && cellWidth >= 20 ? number(value, 1) : ui.layers.has("arrows") && choice;
      const style = { size: Math.min(cellHeight * 0.75, words?.length > 1 ? 13 : 17), weight: 600, colour: Number.isFinite(value) ? scale.ink(value) : gfx.theme.text, fit: cellWidth - 3 };
      if (words && cellHeight >= 8) gfx.text(words, middleX, middleY + 0.5, style);
      if (wrong?.[state]) flagCorner(gfx, x + cellWidth - 0.6, y, cellHeight * 0.36);
    }));
    const middle = lefts[index] + panelWidth / 2;
    gfx.text(panel.title, middle, top - margin.top / 2, { size: roomy ? 12 : 11, weight: 600, colour: gfx.theme.text, fit: panelWidth + margin.gap - 4 });
    if (!roomy) return gfx.text(briefLabel(layout.x), middle, top + panelHeight + 7, { size: 11, fit: panelWidth + margin.gap - 4 });
    for (const [along, words] of axisLabels(layout.x, panelWidth)) gfx.text(words, lefts[index] + along * panelWidth, top + panelHeight + 10, { size: 11 });
    gfx.text(layout.x.label, middle, top + panelHeight + 26);
  });
  for (const [x, y, outline] of outlines) {
    gfx.box(x, y, cellWidth, cellHeight, null, 2, "#ffffff", 5);
    gfx.box(x, y, cellWidth, cellHeight, null, 2, outline, 2.5);
  }
  if (roomy) {
    for (const [along, words] of axisLabels(layout.y, panelHeight * 1.6)) {
      gfx.text(words, left - 5, top + (layout.y.range ? 1 - along : along) * panelHeight, { size: 11, align: "right" });
    }
    gfx.text(layout.y.label, left - (layout.y.range ? 42 : 30), top + panelHeight / 2, { upright: true });
  } else {
    gfx.text(briefLabel(layout.y, true), left - 8, top + panelHeight / 2, { size: 11, upright: true, fit: panelHeight + margin.top + margin.bottom });
  }

  const under = (x, y) => {
    const index = lefts.findIndex((edge) => x >= edge && x < edge + panelWidth);
    const state = panels[index]?.states[Math.floor((y - top) / cellHeight)]?.[Math.floor((x - lefts[index]) / cellWidth)];
    return state === undefined ? null : { state };
  };
  const place = (state) => {
    const at = panels.flatMap((panel) => panel.states.flat()).indexOf(state);
    const [x, y] = [lefts[Math.floor(at / rows / columns)] + ((at % columns) + 0.5) * cellWidth, top + ((Math.floor(at / columns) % rows) + 0.5) * cellHeight];
    return at < 0 ? null : { x, y, size: cellHeight };
  };
  const spots = () => lefts.flatMap((edge) => Array.from({ length: rows * columns }, (_, at) => {
    return { x: edge + ((at % columns) + 0.5) * cellWidth, y: top + (Math.floor(at / columns) + 0.5) * cellHeight };
  }));
  return { under, place, spots };
}

/** An axis's name and its direction. Upright words read from the bottom, where a list of ticks ends. */
function briefLabel({ label, ticks }, upright) {
  const ends = ticks && [ticks[0], ticks.at(-1)];
  return ends ? `${label}, ${(upright ? ends.reverse() : ends).join(" to ")}` : `${label} →`;
}

function axisLabels({ ticks, range }, length) {
  const every = ticks && Math.ceil((ticks.length * (4 + 5 * String(ticks.at(-1)).length)) / length);
  if (ticks) return ticks.map((tick, index) => [(index + 0.5) / ticks.length, String(tick)]).filter((_, index) => index % every === 0);
  return [0.125, 0.5, 0.875].map((along) => [along, number(Number((range[0] + along * (range[1] - range[0])).toFixed(6)), 2)]);
}
