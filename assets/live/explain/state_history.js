// The values of the state that was clicked, over the run so far.

import { Key, element, setText } from "../../common/dom.js";
import { Chart } from "../charts/chart.js";
import { actionNames, stateName } from "../names.js";
import { ArmPane } from "./pane.js";

// Okabe and Ito's colours, which colour-blind eyes can tell apart. Further actions repeat them, dashed.
const COLOURS = ["#0084cc", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"];
const KINDS = { q: "Q", v: "V", policy: "Probabilities" };

export class StateHistoryPane extends ArmPane {
  constructor(app, index) {
    super(app, index, "rl-cell", "Over time");
    this.subject = this.header.appendChild(element("span", "rl-note rl-subject"));
    this.key = new Key();
    this.header.append(this.key.node);
    this.chart = new Chart(app, "One state's values over time");
    this.node.append(this.chart.surface.node);
    app.enlarger.offer(this.node, this.chart.surface);
  }

  update() {
    const { run: { cell, scene, status }, ui, theme } = this.app;
    if (!this.renewed(cell, theme, status.moment, ui.reference)) return;
    const { x, state } = cell;
    const { kind, values = [] } = cell.arms[this.index] ?? {};
    const names = kind === "v" ? ["learned"] : actionNames(scene.layout, state);
    const series = Array.from({ length: values.length / x.length }, (_, action) => {
      const band = values.subarray(action * x.length, (action + 1) * x.length);
      return { name: names[action], x, band, raw: true, colour: COLOURS[action % COLOURS.length], dash: action < COLOURS.length ? [] : [5, 4] };
    }).filter(({ band }) => Number.isFinite(band[0]));
    const exact = kind !== "policy" && this.arms[this.index].solutions[ui.reference]?.v[state];
    if (Number.isFinite(exact)) series.push({ name: "exact V", x: [0, Math.max(x.at(-1), 10)], band: [exact, exact], raw: true, colour: theme.muted, dash: [2, 4] });

    setText(this.subject, `${KINDS[kind] ?? "Nothing"} of ${stateName(scene.layout, state)}`);
    this.chart.surface.label = `${this.subject.textContent}, over time`;
    const unit = scene.unit === "sweep" ? "sweep" : "step";
    this.chart.show({ series, marks: [], copies: [], unit, from_zero: kind === "policy", cursors: status.moment === null ? [] : [status.moment] });
    this.key.show([...series.map(({ name, colour, dash }) => [name, colour, dash.length ? "dashed" : "line"]), ...this.chart.marksKey]);
  }
}
