// The middle of the page: a card for each arm, on one colour scale.

import { element } from "../../common/dom.js";
import { Legend } from "../../common/legend.js";
import { Scale } from "../../common/theme.js";
import { isByState } from "../names.js";
import { aspectOf } from "../painters/index.js";
import { sceneryAspect } from "../painters/scenery.js";
import { ActionValuesCard } from "./action_values.js";
import { ArmCard } from "./arm.js";
import { ContinuousActionsCard } from "./continuous_actions.js";
import { ExactCard } from "./exact.js";
import { shadingOf } from "./shading.js";
import { StateMapCard } from "./state_map.js";
import { StateValuesCard } from "./state_values.js";

const CARD_FRAME = { width: 30, height: 84 }; // what a card needs around its environment
const FOUR_COLUMNS = 1000; // the width that they need
const ROW_COST = 1.3; // a further row of cards must make the environments this much wider

export class CardArea {
  constructor(app, detailed) {
    this.app = app;
    this.cards = [];
    this.legend = new Legend();
    this.arms = element("div", "rl-arms");
    this.asides = detailed ? [new ExactCard(app), new StateValuesCard(app), new ActionValuesCard(app), new ContinuousActionsCard(app), new StateMapCard(app)] : [];
    this.node = element("div", "rl-card-area", {}, this.arms);
    if (detailed) {
      const [exact, stateValues, values, controls, map] = this.asides.map((card) => card.node);
      this.actions = element("div", "rl-actions", {}, values, controls);
      this.node.append(element("div", "rl-aside", {}, exact, stateValues, this.actions, map));
    }
    new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      app.set({});
    }).observe(this.node);
  }

  update(now) {
    const { run, ui } = this.app;
    while (this.cards.length > run.scene.arms.length) this.cards.pop().node.remove();
    while (this.cards.length < run.scene.arms.length) {
      this.cards.push(new ArmCard(this.app, this.cards.length));
      this.arms.append(this.cards.at(-1).node);
    }
    const playing = run.views.arms.every((view) => !view.v);
    this.node.classList.toggle("rl-playing", playing);
    this.app.body.classList.toggle("rl-mapped", playing && Boolean(run.map));
    this.arrange((playing ? sceneryAspect : aspectOf)(run.scene.layout), playing);

    const byAction = ui.colouring !== "v" && run.views.arms.some((view) => view.q) && (ui.colouring === "table" || !isByState(run.scene.layout));
    const scale = new Scale(run.views.stops[byAction ? "q" : "v"]);
    const withoutCritic = run.views.arms.every((view) => view.actor && !view.v?.some(Number.isFinite));
    const unvalued = withoutCritic && !(this.asides.length && scale.stops.length); // an exact answer has values all the same
    this.legend.node.hidden = !run.map && (playing || unvalued);
    this.legend.update(run.map ? shadingOf(run.map, run.scene.layout, ui.colouring).legend : { name: byAction ? "Q(s, a)" : "V(s)", stops: scale.stops });
    for (const card of this.cards) card.update(scale, now);
    for (const card of this.asides) card.update(this.cards[0], scale);
  }

  /** Where the first chart goes: under a small action card that has a column to itself, or beside a large one. */
  get chartPlace() {
    const has = (name) => this.node.classList.contains(name);
    const card = this.actions?.querySelector(".rl-values:not([hidden])");
    const compact = card?.classList.contains("rl-compact");
    const fits = has("rl-playing") ? !card || compact || this.width >= FOUR_COLUMNS : has("rl-side-by-side") && compact;
    return fits ? this.actions : undefined;
  }

  /** Use the number of columns that gives large environments in few rows. */
  arrange(aspect, playing) {
    const { length } = this.cards;
    const { scene, parts } = this.app.run;
    const key = `${length} ${aspect} ${innerWidth} ${innerHeight} ${Object.keys(scene.arms[0].solutions)} ${Boolean(parts)}`;
    if (key === this.arranged) return;
    this.arranged = key;
    this.node.classList.remove("rl-low");
    // A squarish environment leaves room for the exact answer at full size.
    this.node.classList.toggle("rl-side-by-side", Boolean(parts) || (aspect < 1.55 && Boolean(scene.arms[0].solutions.exact)));
    const { width, height } = this.arms.getBoundingClientRect();
    const envWidth = (columns) =>
      Math.min(width / columns - CARD_FRAME.width, (height / Math.ceil(length / columns) - CARD_FRAME.height) * aspect);
    const merit = (columns) => envWidth(columns) / ROW_COST ** Math.ceil(length / columns);
    const columns = this.cards.map((_, index) => index + 1).reduce((best, each) => (merit(each) > merit(best) ? each : best));
    this.node.style.setProperty("--columns", columns);
    this.node.classList.toggle("rl-four-columns", columns === 4);
    this.app.body.classList.toggle("rl-many", length > 2);
    // Environments that are wide and low leave room that the curves can use. Panels use it themselves, for their labels.
    const needed = Math.ceil(length / columns) * (envWidth(columns) / aspect + CARD_FRAME.height);
    this.node.classList.toggle("rl-low", !this.asides.length && (playing || scene.layout.kind !== "panels") && needed < height * 0.78);
    this.node.style.setProperty("--aspect", Math.min(Math.max(aspect, 1), playing || scene.layout.kind === "grid" ? 4 : 1.2));
  }

  /** Returns whether anything is still moving. */
  animate(now) {
    const envViews = [...this.cards, ...this.asides].map((card) => card.envView).filter((envView) => envView?.node.offsetParent);
    for (const envView of envViews) if (envView.stale || envView.animating) envView.draw(now);
    for (const card of this.asides) card.animate?.();
    return envViews.some((envView) => envView.animating);
  }
}
