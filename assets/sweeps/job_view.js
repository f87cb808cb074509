// What the views of a sweep and of a tuning share: the socket, the button, the progress and the plot.

import { Connection } from "../common/connection.js";
import { button, element, icon, setText } from "../common/dom.js";
import { percent } from "../common/format.js";
import { afterTyping } from "../common/reruns.js";
import { watchTheme } from "../common/theme.js";
import { Plot } from "./plot.js";

const ACTIONS = { running: "Stop", stopped: "Continue", finished: "Finished" };

/** A subclass fills `body`, and has `show(outline, scores)` and `drawPlot(gfx, plot, outline, scores)`. */
export class JobView {
  constructor(parent, startLabel) {
    this.startLabel = startLabel;
    this.sweep = { status: { state: "preparing", progress: 0 } };
    const start = () => this.current && this.connection.send("start");
    const toggle = () => (this.sweep.status.state === "running" ? this.connection.send("stop") : afterTyping(start));
    this.button = button("", "", toggle, "rl-button rl-play");
    this.about = element("span", "rl-note");
    this.progress = element("progress", "", { max: 1, value: 0, "aria-label": "Progress" });
    this.state = element("span", "rl-state");
    const timeline = element("div", "rl-group rl-timeline", {}, this.progress, this.state);
    this.error = element("p", "rl-error", { role: "alert", hidden: true });
    this.queue = element("p", "rl-queue", { role: "status" });
    this.title = element("h3");
    this.plot = new Plot(this);
    this.readout = element("p", "rl-note rl-sweep-readout", { role: "status" });
    this.body = element("div", "rl-body");
    const transport = element("div", "rl-transport", {}, this.button, this.about, timeline);
    this.node = parent.appendChild(element("div", "rl-live rl-sweep", {}, transport, this.error, this.body, this.queue));
    this.closing = new AbortController();
    watchTheme(this.node, this.closing.signal, (theme) => {
      this.theme = theme;
      this.refresh();
    });
  }

  connect(path) {
    if (this.connection?.path === path && !this.connection.expired) return;
    this.connection?.close();
    this.connection = new Connection(path, {
      onframe: (parts) => {
        Object.assign(this.sweep, parts, { lost: null });
        if (parts.parts) this.plot.reset();
        this.connection.askForNextFrame();
        this.refresh();
      },
      onlost: (error) => {
        this.sweep.lost = error;
        this.refresh();
      },
    });
  }

  refresh() {
    this.animation ??= requestAnimationFrame(() => {
      this.animation = null;
      this.update();
    });
  }

  update() {
    const { status: { state, progress, waiting, problem }, parts: outline, views: scores, lost } = this.sweep;
    const action = ACTIONS[state] ?? this.startLabel;
    const usable = this.current && !lost;
    this.node.dataset.state = usable ? state : "error";
    if (this.button.textContent !== action) {
      this.button.replaceChildren(...(state === "finished" ? [] : [icon(state === "running" ? "pause" : "play")]), action);
    }
    // It can still be pressed: leaving a field may be about to make this another sweep, or a valid one.
    this.button.ariaDisabled = state !== "running" && (!usable || !outline || state === "finished");
    this.progress.value = progress;
    setText(this.state, waiting ? "Waiting" : percent(progress));
    setText(this.queue, waiting ?? "");
    this.error.hidden = !(lost || problem);
    setText(this.error, lost ?? problem ?? "");
    if (!outline) return;
    setText(this.about, outline.about);
    this.show(outline, scores);
    this.plot.draw();
  }

  close() {
    cancelAnimationFrame(this.animation);
    this.closing.abort();
    this.connection.close();
    this.node.remove();
  }
}
