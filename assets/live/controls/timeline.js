// The timeline: a slider over the steps so far, with the latest at its right end.

import { button, element, icon, setAttribute, setText } from "../../common/dom.js";
import { count, percent } from "../../common/format.js";

const NUDGES = { ArrowLeft: "back", ArrowDown: "back", ArrowRight: "step", ArrowUp: "step" };

export class Timeline {
  constructor(app) {
    this.app = app;
    this.back = button(icon("back"), "One step back", () => app.step("back"), "rl-button rl-back");
    this.back.ariaLabel = "Back";
    const seek = (settled) => {
      const { valueAsNumber: clock, max } = this.slider;
      app.send({ kind: "seek", clock: clock < Number(max) ? clock : Number.MAX_SAFE_INTEGER, settled });
      this.fill();
    };
    const onkeydown = (event) => {
      const kind = NUDGES[event.key];
      if (kind) event.preventDefault();
      if (kind === "back" || (kind && app.run.status.moment !== null)) app.send({ kind });
    };
    const title = "Drag back to any earlier step. No training is lost.";
    this.slider = element("input", "", { type: "range", min: 0, max: 0, title, "aria-label": "Timeline", onkeydown, oninput: () => seek(false), onchange: () => seek(true) });
    this.slider.onpointerdown = () => {
      this.held = true;
      app.dock.suggest("curves");
    };
    this.slider.onpointerup = this.slider.onpointercancel = () => (this.held = false);

    this.progress = element("progress", "", { max: 1, value: 0, "aria-label": "Training progress", title: "Training progress" });
    this.state = element("span", "rl-state");
    const chip = (label, help, kind, tab) => button(label, help, () => {
      app.send({ kind });
      if (tab) app.dock.open(tab);
      this.slider.focus(); // the chip is about to go
    }, "rl-chip");
    this.extend = chip("Keep going", "Train for the same budget again", "extend");
    this.branch = chip("Branch here", "Continue from this step with the settings in the sidebar. The original run stays on the charts.", "branch", "curves");
    this.now = chip("Back to now", "Return to the latest step", "present");
    const end = element("div", "rl-group rl-when", {}, this.progress, this.state, this.extend, this.branch, this.now);
    this.node = element("div", "rl-group rl-timeline", {}, this.back, this.slider, end);
  }

  fill() {
    const { value, min, max, style } = this.slider;
    style.setProperty("--along", (value - min) / (max - min) || 0);
  }

  update() {
    const { status, scene } = this.app.run;
    const { state, clock = 0, earliest = 0, moment = null } = status;
    const [planning, past] = [scene?.unit === "sweep", moment !== null];
    this.slider.disabled = clock === earliest || state === "error";
    this.back.disabled = this.slider.disabled || moment === earliest;
    if (!this.held) Object.assign(this.slider, { min: earliest, max: clock, value: moment ?? clock });
    this.fill();
    this.node.classList.toggle("rl-past", past);
    [this.progress.hidden, this.now.hidden, this.branch.hidden] = [past, !past, !past || !status.branches];
    this.extend.hidden = state !== "finished" || planning;
    this.progress.value = status.progress ?? 0;
    const words = { preparing: "Preparing…", error: "Stopped", finished: planning ? "Converged" : "Finished" }[state] ?? percent(status.progress);
    const position = `${planning ? "sweep" : "step"} ${count(moment ?? clock)} of ${count(clock)}`;
    const when = past && state !== "error" ? position : words;
    setText(this.state, status.busy ? "Preparing…" : status.waiting ? "Waiting" : status.replayed >= 0 ? `Replaying, ${percent(status.replayed)}` : when);
    setAttribute(this.state, "aria-live", state === "playing" ? "off" : "polite");
    setAttribute(this.slider, "aria-valuetext", position);
  }
}
