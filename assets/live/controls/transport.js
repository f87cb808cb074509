// The transport bar: play, step, reset, speed and the timeline.

import { button, element, icon, setAttribute, setText } from "../../common/dom.js";
import { count, number } from "../../common/format.js";
import { hasKeys } from "../explain/keys.js";
import { Timeline } from "./timeline.js";
import { UntilMenu } from "./until.js";

const SPEEDS = [1, 2, 4, 8, 15, 30, 60, 150, 400, 1000, 3000, 10000, 50000, "max"];
const OPERATIONS = {
  evaluate: ["Evaluate", "One sweep of policy evaluation"],
  improve: ["Improve", "Policy improvement: make the policy greedy with respect to the current values"],
};

export class Transport {
  constructor(app) {
    this.app = app;
    const press = (kind, label, title) => {
      const node = button(label, title, () => (kind === "reset" ? app.send({ kind }) : app.step(kind)));
      node.prepend(icon(kind));
      return node;
    };
    this.play = button("", "", () => app.playOrPause(), "rl-button rl-play");
    this.step = press("step", "Step", "Take one step, or one sweep");
    this.episode = press("episode", "Episode", "Run to the end of the first algorithm's episode");
    this.reset = press("reset", "Reset", "Start again, keeping the settings and the map");
    this.operations = Object.entries(OPERATIONS).map(([operation, [label, title]]) => {
      return [operation, button(label, title, () => app.step("operate", { operation }))];
    });

    const setSpeed = (speed) => app.send({ kind: "speed", speed });
    const oninput = () => setSpeed(SPEEDS[this.speed.value]);
    this.speed = element("input", "", { type: "range", min: 0, max: SPEEDS.length - 1, value: 2, "aria-label": "Speed", oninput });
    const switchAuto = () => setSpeed(app.run.status.speed === "auto" ? SPEEDS[this.speed.value] : "auto");
    this.auto = button("Auto", "Start slowly, then speed up", switchAuto, "rl-chip");
    this.rate = element("span", "rl-rate", { "aria-hidden": true });

    const play = () => app.send({ kind: "game", on: !app.run.game });
    const mode = (name, label, title, onclick) => {
      const node = button(icon(name), title, onclick, "rl-button rl-mode");
      node.append(element("span", "", {}, label));
      return Object.assign(node, { ariaLabel: label });
    };
    this.game = mode("keys", "Play yourself", "Choose the actions yourself, and compare your return with the agent's", play);
    this.present = mode("present", "Present", "Large type for a projector, controlled by a presentation remote", () => app.presenter.toggle());
    const fill = () => (document.fullscreenElement ? document.exitFullscreen() : app.node.requestFullscreen());
    const fullscreen = button(icon("fullscreen"), "Full screen", fill, "rl-button rl-fullscreen");
    fullscreen.ariaLabel = "Full screen";

    this.until = new UntilMenu(app);
    this.timeline = new Timeline(app);
    const buttons = [this.play, this.step, this.episode, this.until.node, ...this.operations.map(([, node]) => node), this.reset];
    this.node = element("div", "rl-transport", {},
      element("div", "rl-group rl-buttons", {}, ...buttons),
      element("div", "rl-slider rl-speed", {}, "Speed", this.speed, this.rate, this.auto),
      element("div", "rl-group rl-modes", {}, this.game, this.present, fullscreen),
      this.timeline.node);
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
    this.until.update(!this.episode.disabled);
    this.timeline.update();
    this.game.disabled = !usable;
    this.game.hidden = Boolean(scene) && !hasKeys(scene.layout);
    this.node.classList.toggle("rl-crowded", !planning && scene?.operations.length > 0);
    setAttribute(this.game, "aria-pressed", Boolean(this.app.run.game));
    setAttribute(this.present, "aria-pressed", this.app.presenter.on);
    for (const [operation, node] of this.operations) {
      [node.hidden, node.disabled] = [!scene?.operations.includes(operation), !usable];
    }

    const rate = status.speed === "auto" ? (status.rate ?? Infinity) : status.speed === "max" ? Infinity : (status.speed ?? 4);
    setAttribute(this.auto, "aria-pressed", status.speed === "auto");
    if (status.speed === "auto" || document.activeElement !== this.speed) {
      this.speed.value = SPEEDS.findIndex((speed) => speed === "max" || speed >= rate * 0.75);
    }
    const rounded = Number(rate.toPrecision(2));
    setText(this.rate, rate === Infinity ? "full speed" : `${rate < 1e4 ? count(rounded) : number(rounded)} ${planning ? "sweep" : "step"}${rounded === 1 ? "" : "s"}/s`);
    setAttribute(this.speed, "aria-valuetext", this.rate.textContent);
  }
}
