// A sweep's view. It only draws: see rlui/sweeps/plot_data.py for what it is given.

import { element, setText } from "../common/dom.js";
import { count, number } from "../common/format.js";
import { Legend } from "../common/legend.js";
import { drawCurves } from "./curves.js";
import { drawHeatmaps } from "./heatmaps.js";
import { JobView } from "./job_view.js";

const HINT = "Click a point to open its run, or choose one with the arrow keys and press Enter.";

export class SweepView extends JobView {
  constructor(parent) {
    super(parent, "Run sweep");
    this.key = element("div", "rl-sweep-key");
    this.legend = new Legend();
    this.legend.node.hidden = true;
    const header = element("header", "", {}, this.title, this.key, this.legend.node);
    this.body.append(element("section", "rl-card rl-body", {}, header, this.plot.surface.node, this.readout));
  }

  drawPlot(gfx, plot, outline, scores) {
    return (outline.kind === "curves" ? drawCurves : drawHeatmaps)(gfx, plot, outline, scores);
  }

  show(outline, scores) {
    this.legend.node.hidden = outline.kind === "curves";
    setText(this.title, `${outline.score} by ${outline.axes.map((axis) => axis.name).join(" and ")}`);
    this.legend.update({ name: "", stops: scores.stops });
    this.updateKey(outline, scores);
    this.node.style.setProperty("--panels", outline.kind === "curves" ? 1 : outline.arms.length);
    this.readout.classList.toggle("rl-two-lines", Object.keys(scores.problems).length > 0);
    setText(this.readout, this.plot.chosen ? this.describe(this.plot.chosen) : this.summary());
    const bests = scores.best.flatMap((point, arm) => (point === null ? [] : `${outline.arms[arm]} is highest at ${this.where(point)}: ${scores.caveats[arm]}`));
    this.plot.surface.label = this.title.textContent;
    this.plot.surface.describe(...bests, !bests.length && "No scores yet");
  }

  updateKey({ arms }, { best, caveats }) {
    if (this.key.children.length !== arms.length) {
      this.key.replaceChildren(...arms.map((_, arm) => element("span", "", { style: `--arm: var(--arm-${arm})` }, element("b"), element("small"), element("small"))));
    }
    arms.forEach((title, arm) => {
      const [name, place, caveat] = this.key.children[arm].children;
      setText(name, title);
      setText(place, best[arm] === null ? "" : `highest at ${this.where(best[arm])}`);
      setText(caveat, caveats[arm]);
    });
  }

  where(point) {
    return this.sweep.parts.axes.map(({ name, labels }) => `${name} = ${labels[point]}`).join(", ");
  }

  describe({ arm, point }) {
    const { parts: { arms }, views: { bands, scored, failed, problems } } = this.sweep;
    const [mean, low, high] = bands[arm][point];
    const seeds = (n) => `${count(n)} seed${n === 1 ? "" : "s"}`;
    const margin = low === null ? "" : ` ± ${number((high - low) / 2, 2)}`;
    const score = mean === null ? "no score" : `${number(mean)}${margin} over ${seeds(scored[arm][point])}`;
    const ending = failed[arm][point] ? `${seeds(failed[arm][point])} failed. ${problems[[arm, point]]}` : "Click or press Enter to open this run.";
    return `${arms[arm]} at ${this.where(point)}: ${score}. ${ending}`;
  }

  summary() {
    const { parts: { kind, seeds }, views: { problems } } = this.sweep;
    const [problem] = Object.values(problems);
    if (problem) return `× marks a point where seeds failed; its mean leaves them out. ${problem}`;
    const bands = kind === "curves" && seeds > 1 ? "Bands are 95 % intervals of the mean. " : "";
    return `${bands}A ring marks each algorithm's best score. ${HINT}`;
  }
}
