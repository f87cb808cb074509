// The transport bar: play, step, reset, speed and progress.

import { button, element, icon, setText } from "./dom.js";
import { count, number, percent } from "./format.js";

const SPEEDS = [1, 2, 4, 8, 15, 30, 60, 150, 400, 1000, 3000, 10000, 50000, "max"];
const OPERATIONS = {
  evaluate: ["Evaluate", "One sweep that evaluates the current policy"],
  improve: ["Improve", "Make the policy greedy in the current values"],
};

export class Transport {
  constructor(app) {
    this.app = app;
    const press = (kind, label, title) => {
      const node = button(label, title, () => app.send({ kind }));
      node.prepend(icon(kind));
      return node;
    };
    const toggle = () => app.send({ kind: app.run.status.state === "playing" ? "pause" : "play" });
    this.play = button("", "", toggle, "rl-button rl-play");
    this.step = press("step", "Step", "Take one step, or one sweep");
    this.episode = press("episode", "Episode", "Run to the end of the first arm's episode");
    this.reset = press("reset", "Reset", "Start again, keeping the settings and the map");
    this.operations = Object.entries(OPERATIONS).map(([operation, [label, title]]) => {
      return [operation, button(label, title, () => app.send({ kind: "operate", operation }))];
    });

    const setSpeed = (speed) => app.send({ kind: "speed", speed });
    const oninput = () => setSpeed(SPEEDS[this.speed.value]);
    this.speed = element("input", "", { type: "range", min: 0, max: SPEEDS.length - 1, value: 2, "aria-label": "Speed", oninput });
    const switchAuto = () => setSpeed(app.run.status.speed === "auto" ? SPEEDS[this.speed.value] : "auto");
    this.auto = button("Auto", "Start slowly, then speed up", switchAuto, "rl-chip");
    this.rate = element("output", "rl-rate");

    this.progress = element("progress", "", { max: 1, value: 0, "aria-label": "Budget spent" });
    this.state = element("span", "rl-state", { role: "status" });
    this.extend = button("Keep going", "Add the budget again and carry on", () => app.send({ kind: "extend" }), "rl-chip");
    const fill = () => (document.fullscreenElement ? document.exitFullscreen() : app.node.requestFullscreen());
    const fullscreen = button(icon("fullscreen"), "Full screen", fill, "rl-button rl-fullscreen");

    const buttons = [this.play, this.step, this.episode, ...this.operations.map(([, node]) => node), this.reset];
    this.node = element("div", "rl-transport", {},
      element("div", "rl-group", {}, ...buttons),
      element("div", "rl-group rl-slider", {}, "Speed", this.speed, this.rate, this.auto),
      element("div", "rl-group rl-timeline", {}, this.progress, this.state, this.extend, fullscreen));
  }

  update() {
    const { status, scene } = this.app.run;
    const { state } = status;
    const label = { playing: "Pause", finished: "Again" }[state] ?? "Play";
    if (this.play.textContent !== label) this.play.replaceChildren(icon(state === "playing" ? "pause" : "play"), label);

    const usable = Boolean(scene) && state !== "error";
    const planning = scene?.unit === "sweep";
    this.play.disabled = !usable;
    this.step.disabled = this.episode.disabled = !usable || state === "finished";
    this.reset.disabled = !scene || !status.can_reset;
    this.episode.hidden = planning;
    this.extend.hidden = state !== "finished" || planning;
    for (const [operation, node] of this.operations) {
      [node.hidden, node.disabled] = [!scene?.operations.includes(operation), !usable];
    }

    const rate = status.speed === "auto" ? (status.rate ?? Infinity) : status.speed === "max" ? Infinity : (status.speed ?? 4);
    this.auto.setAttribute("aria-pressed", status.speed === "auto");
    if (status.speed === "auto" || document.activeElement !== this.speed) {
      this.speed.value = SPEEDS.findIndex((speed) => speed === "max" || speed >= rate * 0.75);
    }
    const rounded = Number(rate.toPrecision(2));
    setText(this.rate, rate === Infinity ? "flat out" : `${rate < 1e4 ? count(rounded) : number(rounded)} ${planning ? "sweep" : "step"}${rounded === 1 ? "" : "s"}/s`);

    this.progress.value = status.progress ?? 0;
    const ending = planning ? "Settled" : "Finished";
    const words = { preparing: "Preparing…", error: "Stopped", finished: ending }[state] ?? percent(status.progress);
    setText(this.state, status.busy ? "Preparing…" : words);
  }
}
