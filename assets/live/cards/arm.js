// One algorithm's card: its name, its returns, and its environment or value table.

import { element, setAttribute, setText } from "../../common/dom.js";
import { count } from "../../common/format.js";
import { EnvView } from "../env_view/view.js";
import { Table } from "./table.js";

function counterText({ episode, step, sweep, improvements }) {
  if (sweep === undefined) return `episode ${count(episode)} · step ${count(step)}`;
  return `${improvements === undefined ? "" : `policy ${count(improvements + 1)} · `}sweep ${count(sweep)}`;
}

/** A headline figure, as rlcore/live/views/card_figures.py words it. */
class Figure {
  constructor(label) {
    this.value = element("b");
    this.note = element("small");
    this.node = element("div", "rl-figure", {}, element("span", "", {}, label), this.value, this.note);
  }

  /** There is no `figure` while it is being measured. */
  show(visible, figure) {
    this.node.hidden = !visible;
    setAttribute(this.node, "title", figure ? [figure.note, figure.definition].filter(Boolean).join(". ") : "Being measured");
    this.value.classList.toggle("rl-words", Boolean(figure?.loops));
    setText(this.value, figure?.text ?? "…");
    setText(this.note, figure?.note ?? "");
  }
}

export class ArmCard {
  constructor(app, index) {
    Object.assign(this, { app, index });
    this.title = element("h3");
    this.counters = element("span", "rl-counters");
    this.training = new Figure("Training return");
    this.greedy = new Figure("Greedy return");
    this.differences = element("p", "rl-differences");
    this.envView = new EnvView(app, "The environment", true);
    this.table = new Table((state) => app.pick(state));
    const header = element("header", "", {}, this.title, this.counters);
    const figures = element("div", "rl-figures", {}, this.training.node, this.greedy.node);
    this.node = element("section", "rl-card rl-arm", {}, header, this.differences, this.envView.node, this.table.node, figures);
    this.node.style.setProperty("--arm", `var(--arm-${index})`);
  }

  update(scale, now) {
    const { app, index } = this;
    const { scene, status } = app.run;
    const [view, arm] = [app.run.views.arms[index], scene.arms[index]];
    this.title.title = arm.title;
    setText(this.title, arm.title);
    this.envView.surface.label = `The environment of ${arm.title}`;
    setText(this.counters, counterText(view.counters));
    this.node.style.setProperty("--training", scene.seeds > 1 ? "180px" : "250px"); // with one seed, the note also gives the sample size
    const { figures } = app.run.curves[index];
    this.training.show(arm.metrics.includes("episode_return"), figures.episode_return);
    this.greedy.show(arm.metrics.includes("greedy_return"), figures.greedy_return);
    this.differences.hidden = !scene.arms.some(({ differences }) => differences.length);
    setText(this.differences, arm.differences.join(" · "));
    setAttribute(this.differences, "title", ["Settings that differ from another algorithm’s:", ...arm.differences].join("\n"));

    this.envView.playback.update(app.run.clips[index], status.state);
    const asTable = app.ui.colouring === "table" && Boolean(view.v);
    [this.envView.node.hidden, this.table.node.hidden] = [asTable, !asTable];
    const { motion } = this.envView;
    if (view !== this.view) motion.update(view, status, Math.fround(scene.layout.step_reward ?? 0), now);
    this.view = view;
    // At full speed, the state under the agent would change too fast to read.
    if (!motion.fast || !(now - this.focusedAt < 1500)) {
      [this.focus, this.focusedAt] = [view.position ?? view.path?.moves[0] ?? view.known?.indexOf(1), now];
    }
    const exact = arm.solutions[app.ui.reference] ?? arm.solutions.exact;
    const shown = { layout: scene.layout, live: scene.live, view, exact, scale, position: this.focus, colour: app.theme.arms[index] };
    (asTable ? this.table : this.envView).show(shown);
  }
}
