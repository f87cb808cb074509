// The toolbar: what the environments show, and the brushes that paint them.

import { button, element, setAttribute, setText } from "../../common/dom.js";
import { Graphics } from "../../common/graphics.js";
import { TERRAIN } from "../env_view/descriptions.js";
import { isByState } from "../names.js";
import { paintTerrain } from "../painters/terrain.js";

const anyArm = (key) => (run) => run.views.arms.some((view) => view[key]);
const onGrid = (run) => Boolean(run.scene.layout.rows);
const mapsActor = ({ map, clips }) => Boolean(map && clips[0] && !clips[0].q);
const inCells = (run) => anyArm("v")(run) && run.scene.layout.kind !== "bars";

// Each entry: its label, its explanation, and what a run must have for it to be offered.
const COLOURINGS = {
  q: ["Q", "The action-value function: a colour for each action", (run) => anyArm("q")(run) && !isByState(run.scene.layout)],
  v: ["V", "The state-value function: one colour for each state", (run) => (run.map ? mapsActor(run) && run.map.stops.length > 0 : inCells(run) || (anyArm("v")(run) && !anyArm("q")(run)))],
  policy: ["π", "Colour the map by the policy's action", mapsActor],
  second: ["π₂", "Colour the map by the second continuous action", (run) => mapsActor(run) && run.scene.layout.controls?.length > 1],
  table: ["Table", "The values as a table of numbers", anyArm("v")],
};
const LAYERS = {
  arrows: ["Policy", "The greedy action in each state, or all that tie. An actor's arrows are sized by their probability.", (run) => inCells(run) || run.map],
  replay: ["Replay buffer", "On the map: dots for stored transitions, larger for a higher priority, and rings for the latest batch", (run) => run.map && anyArm("replay")(run)],
  probabilities: ["Probabilities", "An arrow for every action, sized by its probability under the behaviour policy", (run) => onGrid(run) && anyArm("q")(run)],
  path: ["Path", "The path of the greedy policy, once it reaches a terminal state", (run) => onGrid(run) && anyArm("path")(run)],
  numbers: ["Numbers", "The values, where cells are large enough", (run) => anyArm("v")(run) && run.scene.layout.kind !== "plots"],
  visits: ["Visits", "A larger disc for a more visited state", (run) => inCells(run) && anyArm("visits")(run)],
  traces: ["Traces", "Eligibility traces: the states and actions that the next TD error will update", (run) => inCells(run) && anyArm("traces")(run)],
  mistakes: ["Mistakes", "A red corner where the greedy action is not optimal", (run) => inCells(run) && run.views.arms.some((view) => view.wrong?.exact)],
};
const BRUSHES = { ...TERRAIN, ".": "Erase", reward: "Reward" };
const SWATCH = 20;

export class Toolbar {
  constructor(app) {
    this.app = app;
    const chips = (entries, choose) =>
      Object.entries(entries).map(([key, [label, title, offered]]) => ({ key, offered, node: button(label, title, () => choose(key), "rl-chip") }));
    this.colourings = chips(COLOURINGS, (colouring) => app.set({ wantedColouring: colouring }));
    this.layers = chips(LAYERS, (layer) => {
      const { layers } = app.ui;
      if (!layers.delete(layer)) layers.add(layer);
      app.set({ layers });
    });
    this.brushes = Object.entries(BRUSHES).map(([key, label]) => {
      const swatch = element("canvas", "", { width: SWATCH * 2, height: SWATCH * 2, "aria-hidden": true });
      const node = button(swatch, label, () => app.set({ brush: app.ui.brush === key ? null : key }), "rl-chip rl-brush");
      return { key, swatch, node: Object.assign(node, { ariaLabel: label }) };
    });
    const oninput = ({ target }) => target.value && target.validity.valid && app.set({ reward: target.valueAsNumber });
    const limits = { type: "number", min: -1e6, max: 1e6, step: "any" };
    this.reward = element("input", "rl-number", { ...limits, value: app.ui.reward, "aria-label": "Reward to paint", oninput });
    const restore = button("Undo all", "Restore the map as it was before painting", () => app.send({ kind: "restore" }), "rl-chip");

    this.brushName = element("span");
    const nodes = (items) => items.map((item) => item.node);
    this.paint = element("div", "rl-group rl-paint", { role: "group", "aria-label": "Paint" }, this.brushName, ...nodes(this.brushes), this.reward, restore);
    this.segments = element("div", "rl-segments", { role: "group", "aria-label": "Colour by" }, ...nodes(this.colourings));
    this.node = element("div", "rl-tools", {}, this.segments, element("div", "rl-group rl-layers", {}, ...nodes(this.layers)), this.paint);
  }

  /** Also replaces the choices that this run does not offer. */
  update() {
    const { run, ui, theme } = this.app;
    ui.colouring = (COLOURINGS[ui.wantedColouring][2](run) && ui.wantedColouring) || Object.keys(COLOURINGS).find((colouring) => COLOURINGS[colouring][2](run));
    if (!run.scene.arms[0].solutions[ui.reference]) ui.reference = "exact";
    const show = (items, pressed) => {
      for (const { key, offered, node } of items) {
        if (offered) node.hidden = !offered(run);
        setAttribute(node, "aria-pressed", pressed(key));
      }
    };
    show(this.colourings, (key) => key === ui.colouring);
    show(this.layers, (key) => ui.layers.has(key));
    show(this.brushes, (key) => key === ui.brush);
    this.segments.hidden = !ui.colouring;
    this.node.hidden = !ui.colouring && !run.map;
    for (const { node } of this.layers) node.disabled = ui.colouring === "table";
    this.paint.hidden = !run.scene.layout.paintable || ui.colouring === "table";
    setText(this.brushName, BRUSHES[ui.brush] ?? "Paint");
    this.reward.hidden = ui.brush !== "reward";
    if (theme !== this.theme) this.drawSwatches(theme);
    this.theme = theme;
  }

  drawSwatches(theme) {
    for (const { key, swatch } of this.brushes) {
      const gfx = new Graphics(swatch.getContext("2d"), theme);
      gfx.context.lineCap = "round";
      paintTerrain(gfx, key, SWATCH, SWATCH, SWATCH * 2 + 2);
      if (key === ".") {
        gfx.line([[12, 21], [23, 9], [33, 18], [22, 30], [21, 30], [12, 21], [8, 26], [13, 31], [32, 31]], theme.text, 2.5);
      }
      const letter = { S: "S", reward: "±" }[key];
      if (letter) gfx.text(letter, SWATCH, SWATCH + 1, { size: 28, weight: 700, colour: theme.text });
    }
  }
}
