// A tuning's view. It only draws: see rlui/sweeps/tuning_data.py for what it is given.

import { button, element, Key, setText } from "../common/dom.js";
import { count, percent } from "../common/format.js";
import { JobView } from "./job_view.js";
import { drawTrials } from "./trials.js";

const LEGEND = "A dot is a trial: hollow if it was pruned, × if it has no score. Squares repeat the best ones on other seeds. The line is the best so far, and a ring marks the leader. Click a trial to open its run.";
const INTRODUCTION = "It tries each algorithm's preset, then other hyperparameters, and stops trials that fall behind. The winner is trained again on fresh seeds.";

export class TuningView extends JobView {
  drawPlot = drawTrials;

  constructor(parent) {
    super(parent, "Tune");
    this.node.classList.add("rl-tuning");
    this.key = new Key();
    this.heading = element("h3");
    this.score = element("p", "rl-tuning-score", { title: "The greedy return. After ± comes its 95 % margin." });
    this.note = element("p", "rl-note");
    this.watch = button("Watch it learn", "Open the winner's run", () => this.open({ point: null }));
    this.settings = element("div", "rl-tuning-rows");
    this.mattered = element("h3", "", {}, "What mattered");
    this.verdict = element("p", "rl-note");
    this.importances = element("div", "rl-tuning-rows rl-bars", { title: "The share of the variation among the trials that each explains" });
    const findings = [this.heading, this.score, this.note, this.settings, this.watch, this.mattered, this.verdict, this.importances];
    this.watch.hidden = this.mattered.hidden = true;
    this.body.append(
      element("section", "rl-card rl-body", {}, element("header", "", {}, this.title, this.key.node), this.plot.surface.node, this.readout),
      element("section", "rl-card rl-tuning-findings", { tabIndex: 0, "aria-label": "Findings" }, ...findings),
    );
  }

  show({ arms }, findings) {
    const { trials, winner } = findings;
    setText(this.title, trials.length ? `${count(trials.length)} trial${trials.length === 1 ? "" : "s"}` : "Trials");
    this.key.show(arms.map((title, arm) => [title, this.theme.arms[arm], "dot"]));
    setText(this.readout, trials.find((trial) => this.plot.isChosen(trial))?.text ?? LEGEND);
    this.plot.surface.label = "Each trial's greedy return";
    this.plot.surface.describe(this.title.textContent, winner && `${winner.heading}, with ${winner.score}`);
    if (findings !== this.shown) this.showFindings(findings);
    this.shown = findings;
  }

  showFindings({ winner, settings, importances, verdict }) {
    setText(this.heading, winner?.heading ?? "No leader yet");
    setText(this.score, winner?.score ?? "");
    setText(this.note, winner?.note ?? INTRODUCTION);
    this.watch.hidden = !winner?.isFinal;
    const rows = settings.length || !winner ? settings : [["Hyperparameters", "as in its preset"]];
    this.settings.replaceChildren(...rows.flatMap(([title, value]) => [element("span", "", {}, title), element("b", "rl-value", {}, value)]));
    this.mattered.hidden = !verdict;
    setText(this.verdict, verdict);
    const most = Math.max(0.2, ...importances.map(([, share]) => share));
    this.importances.replaceChildren(...importances.filter(([, , clear], at) => clear || at < 5).flatMap(([title, share, clear]) => [
      element(clear ? "b" : "span", "", {}, title),
      element("i", clear ? "rl-clear" : "", { style: `width: ${(100 * share) / most}%` }),
      element("span", "rl-value", {}, percent(share)),
    ]));
  }
}
