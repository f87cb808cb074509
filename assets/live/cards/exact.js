// Beside a single algorithm: the exact value function, from dynamic programming.

import { element, select, setText } from "../../common/dom.js";
import { count } from "../../common/format.js";
import { EnvView } from "../env_view/view.js";

export class ExactCard {
  constructor(app) {
    this.app = app;
    this.choice = select("Exact answer", { exact: "Optimal Q*", soft: "Best ε-greedy" }, (reference) => app.set({ reference }));
    this.choice.title = "Q-learning converges to the optimal value function Q*. As α shrinks, SARSA converges to that of the best ε-greedy policy.";
    this.envView = new EnvView(app, "The exact answer", false);
    this.verdict = element("p", "rl-note");
    const header = element("header", "", {}, element("h3", "", {}, "Exact answer"), this.choice);
    this.node = element("section", "rl-card rl-exact", {}, header, this.envView.node, this.verdict);
  }

  update(arm, scale) {
    const { run, ui, theme } = this.app;
    const { solutions } = run.scene.arms[0];
    const solution = solutions[ui.reference];
    this.node.hidden = !solution && !run.scene.unsolvable;
    this.envView.node.hidden = !solution;
    this.choice.hidden = !solutions.soft;
    if (!solution) {
      this.verdict.hidden = false;
      return setText(this.verdict, run.scene.unsolvable ?? "");
    }
    this.choice.value = ui.reference;
    const { view } = arm;
    const layers = new Set(view.q || view.actor ? ["arrows", "path"] : ["numbers"]);
    const [colour, position] = [theme.muted, arm.focus];
    this.envView.show({ layout: run.scene.layout, view: solution, scale, colour, position, ui: { ...ui, colouring: "v", layers } });

    const total = (flags) => flags.reduce((sum, flag) => sum + flag, 0);
    const wrong = view.wrong?.[ui.reference];
    this.verdict.hidden = !wrong;
    const seen = total(view.known);
    if (wrong) setText(this.verdict, seen ? `Suboptimal greedy action in ${count(total(wrong))} of ${count(seen)} visited states` : "No state has been visited yet");
  }
}
