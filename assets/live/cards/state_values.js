// Beside a single algorithm: the action values of one state.

import { Surface, element, setText } from "../../common/dom.js";
import { number, percent } from "../../common/format.js";
import { Graphics, heading } from "../../common/graphics.js";
import { describeValues } from "../env_view/descriptions.js";
import { stateName } from "../names.js";

const LEAST_PITCH = 15; // pixels of a row. Where the actions need more room, the best are listed

export class StateValuesCard {
  constructor(app) {
    this.app = app;
    this.title = element("h3");
    this.surface = new Surface("The action values of one state", () => this.draw());
    this.node = element("section", "rl-card rl-state-values", {}, element("header", "", {}, this.title), this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  update(arm, scale) {
    const { run, ui } = this.app;
    const { layout } = run.scene;
    this.node.hidden = !arm.view.v || layout.kind === "bars" || Boolean(run.parts || arm.view.actor); // other cards show these
    if (this.node.hidden) return;
    const state = layout.blind ? 0 : (ui.hover?.state ?? arm.focus);
    const name = stateName(layout, state);
    setText(this.title, /^[-(\d]/.test(name) && layout.labels ? `State ${name}` : layout.labels || layout.blind ? name[0].toUpperCase() + name.slice(1) : `Cell ${name}`);
    this.shown = { layout, state, scale, view: arm.view, exact: run.scene.arms[0].solutions[ui.reference] };
    this.draw();
  }

  draw() {
    const context = this.shown && this.surface.begin();
    if (!context) return;
    const { layout, state, scale, view, exact } = this.shown;
    this.surface.describe(`${this.title.textContent}: ${describeValues(layout, view, state)}`);
    const gfx = new Graphics(context, this.app.theme);
    const n = layout.actions.length;
    const row = (name, source, at) => ({ name, value: view[source][at], exact: exact?.[source][at] });
    const actions = layout.actions.map((name, action) => {
      const at = state * n + action;
      return view.q && { ...row(name, "q", at), probability: view.policy[at], best: view.best[at], move: layout.moves?.[action] };
    });
    const legal = view.q ? actions.filter(({ value }) => value > -Infinity) : [row("V", "v", state)];
    const room = Math.max(Math.floor(this.surface.height / LEAST_PITCH) - 1, 6);
    const rows = legal.length > room ? legal.toSorted((a, b) => b.best - a.best || b.value - a.value).slice(0, room) : legal;
    const wedges = rows.length === 4 && rows.every(({ move }) => move);
    const { width, height } = this.surface;
    const upright = height > width * 0.9; // the wedges go above the numbers, not beside them
    const side = !wedges ? 0 : upright ? Math.min(width * 0.8, height * 0.52) : Math.min(height, width * 0.36);
    const colourOf = (value) => (view.known[state] ? scale.colour(value) : gfx.theme.empty);
    const inkOf = (value) => (view.known[state] ? scale.ink(value) : gfx.theme.muted);

    const above = upright ? side + 10 : 0;
    const pitch = Math.min((height - above) / (rows.length + 1), 28);
    const top = upright ? above : (height - pitch * (rows.length + 1)) / 2;
    for (const { value, best, move } of wedges ? rows : []) {
      const [x, y] = upright ? [width / 2, side / 2 + 4] : [side / 2, height / 2];
      gfx.polygon([[0.04, 0], [1, 0.96], [1, -0.96]].map(heading(x, y, move, side / 2)), colourOf(value));
      gfx.arrow(x, y, move, side * 0.2, side * (best ? 0.43 : 0.36), best ? 11 : 6, inkOf(value));
    }
    const left = side && !upright ? side + 10 : 0;
    const column = (index) => left + (width - left) * [0, exact ? 0.52 : 0.7, 0.75, 1][index];
    const size = Math.min(pitch * 0.8, 13);
    ["", "learned", exact ? "exact" : "", view.q ? "prob." : ""].forEach((words, index) => {
      gfx.text(words, column(index), top + pitch / 2, { size: Math.min(size, 11.5), align: "right" });
    });
    if (rows !== legal) gfx.text(`best ${rows.length} of ${legal.length}`, column(0), top + pitch / 2, { size: Math.min(size, 11.5), align: "left", fit: column(1) - 44 });
    rows.forEach((each, index) => {
      const y = top + pitch * (index + 1.5);
      const strong = { size, weight: each.best ? 700 : 400, colour: gfx.theme.text, align: "right" };
      gfx.text(each.name, column(0), y, { ...strong, align: "left" });
      gfx.text(number(each.value), column(1), y, strong);
      if (exact) gfx.text(number(each.exact), column(2), y, { size, align: "right" });
      if (view.q) gfx.text(percent(each.probability), column(3), y, { size, align: "right" });
    });
  }
}
