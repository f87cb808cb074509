// Beside a single arm: the exact answer, and the action values of one state.

import { Board } from "./board.js";
import { Surface, element, select, setText } from "./dom.js";
import { count, number, percent } from "./format.js";
import { stateName } from "./names.js";
import { Pen, heading } from "./pen.js";
import { describeValues } from "./worlds/words.js";

export class ExactCard {
  constructor(app) {
    this.app = app;
    this.choice = select("Exact answer", { exact: "Optimal Q*", soft: "Best ε-greedy" }, (reference) => app.set({ reference }));
    this.choice.title = "Q-learning converges to the optimal value function Q*. As α shrinks, SARSA converges to that of the best ε-greedy policy.";
    this.board = new Board(app, "The exact answer", false);
    this.verdict = element("p", "rl-note");
    const header = element("header", "", {}, element("h3", "", {}, "Exact answer"), this.choice);
    this.node = element("section", "rl-card rl-exact", {}, header, this.board.node, this.verdict);
  }

  update(arm, scale) {
    const { run, ui, theme } = this.app;
    const { solutions } = run.scene.arms[0];
    const solution = solutions[ui.reference];
    this.node.hidden = !solution && !run.scene.unsolvable;
    this.board.node.hidden = !solution;
    this.choice.hidden = !solutions.soft;
    if (!solution) {
      this.verdict.hidden = false;
      return setText(this.verdict, run.scene.unsolvable ?? "");
    }
    this.choice.value = ui.reference;
    const { view } = arm;
    const layers = new Set(view.q || view.actor ? ["arrows", "path"] : ["numbers"]);
    const [colour, position] = [theme.muted, arm.focus];
    this.board.show({ layout: run.scene.layout, view: solution, scale, colour, position, ui: { ...ui, heat: "v", layers } });

    const total = (flags) => flags.reduce((sum, flag) => sum + flag, 0);
    const wrong = view.wrong?.[ui.reference];
    this.verdict.hidden = !wrong;
    const seen = total(view.known);
    if (wrong) setText(this.verdict, seen ? `Suboptimal greedy action in ${count(total(wrong))} of ${count(seen)} visited states` : "No state has been visited yet");
  }
}

export class CompassCard {
  constructor(app) {
    this.app = app;
    this.title = element("h3");
    this.surface = new Surface("The action values of one state", () => this.draw());
    this.node = element("section", "rl-card rl-compass", {}, element("header", "", {}, this.title), this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  update(arm, scale) {
    const { run, ui } = this.app;
    const { layout } = run.scene;
    this.node.hidden = !arm.view.v || layout.kind === "bars" || Boolean(run.parts || arm.view.actor); // others say it better
    if (this.node.hidden) return;
    const state = layout.blind ? 0 : (ui.hover?.state ?? arm.focus);
    const name = stateName(layout, state);
    setText(this.title, layout.labels || layout.blind ? name[0].toUpperCase() + name.slice(1) : `Cell ${name}`);
    this.shown = { layout, state, scale, view: arm.view, exact: run.scene.arms[0].solutions[ui.reference] };
    this.draw();
  }

  draw() {
    const context = this.shown && this.surface.begin();
    if (!context) return;
    const { layout, state, scale, view, exact } = this.shown;
    this.surface.describe(`${this.title.textContent}: ${describeValues(layout, view, state)}`);
    const pen = new Pen(context, this.app.theme);
    const n = layout.actions.length;
    const row = (name, source, at) => ({ name, value: view[source][at], exact: exact?.[source][at] });
    const actions = layout.actions.map((name, action) => {
      const at = state * n + action;
      return view.q && { ...row(name, "q", at), chance: view.policy[at], best: view.best[at], move: layout.moves?.[action] };
    });
    const rows = view.q ? actions.filter(({ value }) => value > -Infinity) : [row("V", "v", state)];
    const compass = rows.length === 4 && rows.every(({ move }) => move);
    const { width, height } = this.surface;
    const upright = height > width * 0.9; // the compass goes above the numbers, not beside them
    const side = !compass ? 0 : upright ? Math.min(width * 0.8, height * 0.52) : Math.min(height, width * 0.36);
    const colourOf = (value) => (view.known[state] ? scale.colour(value) : pen.theme.empty);
    const inkOf = (value) => (view.known[state] ? scale.ink(value) : pen.theme.muted);

    const above = upright ? side + 10 : 0;
    const pitch = Math.min((height - above) / (rows.length + 1), 28);
    const top = upright ? above : (height - pitch * (rows.length + 1)) / 2;
    for (const { value, best, move } of compass ? rows : []) {
      const [x, y] = upright ? [width / 2, side / 2 + 4] : [side / 2, height / 2];
      pen.polygon([[0.04, 0], [1, 0.96], [1, -0.96]].map(heading(x, y, move, side / 2)), colourOf(value));
      pen.arrow(x, y, move, side * 0.2, side * (best ? 0.43 : 0.36), best ? 11 : 6, inkOf(value));
    }
    const left = side && !upright ? side + 10 : 0;
    const column = (index) => left + (width - left) * [0, exact ? 0.52 : 0.7, 0.75, 1][index];
    const size = Math.min(pitch * 0.8, 13);
    ["", "learned", exact ? "exact" : "", view.q ? "prob." : ""].forEach((words, index) => {
      pen.text(words, column(index), top + pitch / 2, { size: Math.min(size, 11.5), align: "right" });
    });
    rows.forEach((each, index) => {
      const y = top + pitch * (index + 1.5);
      const strong = { size, weight: each.best ? 700 : 400, colour: pen.theme.text, align: "right" };
      pen.text(each.name, column(0), y, { ...strong, align: "left" });
      pen.text(number(each.value), column(1), y, strong);
      if (exact) pen.text(number(each.exact), column(2), y, { size, align: "right" });
      if (view.q) pen.text(percent(each.chance), column(3), y, { size, align: "right" });
    });
  }
}
