// The Sweeps page's view. It only draws: see rlui/sweeps/plot_data.py for what it is given.

import { Connection } from "../common/connection.js";
import { button, element, icon, setText } from "../common/dom.js";
import { count, number, percent } from "../common/format.js";
import { Legend } from "../common/legend.js";
import { afterTyping } from "../common/reruns.js";
import { watchTheme } from "../common/theme.js";
import { Plot } from "./plot.js";

const ACTIONS = { ready: "Run sweep", running: "Stop", stopped: "Continue", finished: "Finished" };
const HINT = "Click a point to open its run, or choose one with the arrow keys and press Enter.";

class SweepView {
  constructor(parent) {
    this.sweep = { status: { state: "preparing", progress: 0 } };
    const start = () => this.current && this.connection.send("start");
    const toggle = () => (this.sweep.status.state === "running" ? this.connection.send("stop") : afterTyping(start));
    this.button = button("", "", toggle, "rl-button rl-play");
    this.about = element("span", "rl-note");
    this.progress = element("progress", "", { max: 1, value: 0, "aria-label": "Progress of the sweep" });
    this.state = element("span", "rl-state");
    const timeline = element("div", "rl-group rl-timeline", {}, this.progress, this.state);
    this.error = element("p", "rl-error", { role: "alert", hidden: true });
    this.queue = element("p", "rl-queue", { role: "status" });
    this.title = element("h3");
    this.key = element("div", "rl-sweep-key");
    this.legend = new Legend();
    this.plot = new Plot(this);
    this.readout = element("p", "rl-note rl-sweep-readout", { role: "status" });
    const header = element("header", "", {}, this.title, this.key, this.legend.node);
    const card = element("section", "rl-card rl-body", {}, header, this.plot.surface.node, this.readout);
    const transport = element("div", "rl-transport", {}, this.button, this.about, timeline);
    this.node = parent.appendChild(element("div", "rl-live rl-sweep", {}, transport, this.error, card, this.queue));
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
    const { status: { state, progress, waiting }, parts: outline, views: scores, lost } = this.sweep;
    const action = ACTIONS[state] ?? ACTIONS.ready;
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
    this.error.hidden = !lost;
    setText(this.error, lost ?? "");
    this.legend.node.hidden = !outline || outline.kind === "curves";
    if (!outline) return;
    setText(this.about, outline.about);
    setText(this.title, `${outline.score} by ${outline.axes.map((axis) => axis.name).join(" and ")}`);
    this.legend.update({ name: "", stops: scores.stops });
    this.updateKey(outline, scores);
    this.node.style.setProperty("--panels", outline.kind === "curves" ? 1 : outline.arms.length);
    this.readout.classList.toggle("rl-two-lines", Object.keys(scores.problems).length > 0);
    setText(this.readout, this.plot.chosen ? this.describe(this.plot.chosen) : this.summary());
    const bests = scores.best.flatMap((point, arm) => (point === null ? [] : `${outline.arms[arm]} is highest at ${this.where(point)}: ${scores.caveats[arm]}`));
    this.plot.surface.label = this.title.textContent;
    this.plot.surface.describe(...bests, !bests.length && "No scores yet");
    this.plot.draw();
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

  close() {
    cancelAnimationFrame(this.animation);
    this.closing.abort();
    this.connection.close();
    this.node.remove();
  }
}

/** Streamlit calls this on every rerun. The view is built only once. */
export function mount(parent, { socket, current }, open) {
  if (!parent.sweepView?.node.isConnected) parent.sweepView = new SweepView(parent);
  const view = Object.assign(parent.sweepView, { current, open });
  view.connect(socket);
  view.refresh();
  return view;
}
