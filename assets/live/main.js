// The live view. It only draws: every number comes from the engine, and every control goes back to it.

import { writeAddress } from "../common/address.js";
import { Connection } from "../common/connection.js";
import { button, element, setText } from "../common/dom.js";
import { REDUCED_MOTION, watchTheme } from "../common/theme.js";
import { CardArea } from "./cards/area.js";
import { CurvesRow } from "./charts/curves.js";
import { Enlarger } from "./controls/enlarger.js";
import { Toolbar } from "./controls/toolbar.js";
import { Transport } from "./controls/transport.js";
import { Dock } from "./explain/dock.js";
import { GamePane } from "./explain/game.js";
import { Presenter } from "./explain/presenter.js";
import { Keyboard } from "./keyboard.js";

const READABLE_RATE = 8; // steps a second, up to which the engine sends each update
const PAUSE_SHOWN_MS = 60;
const NOTICE_MS = 5000;
const LATE_MS = 20; // a browser that waits longer than this to draw is overloaded
const MAX_REST_MS = 400;

class LiveView {
  constructor(parent, { detailed, charts, addressed }) {
    this.page = addressed && location.pathname;
    const layers = new Set(["arrows", "path", "traces", "replay", ...(detailed ? ["mistakes"] : [])]);
    this.ui = { wantedColouring: "q", layers, reference: "exact", brush: null, reward: -10, smoothing: detailed ? 0.4 : 0.15, hover: null, highlighted: [] };
    this.run = { status: { state: "preparing" } };
    this.lateness = 0;
    this.closing = new AbortController();
    this.presenter = new Presenter(this);
    this.enlarger = new Enlarger(this);
    this.game = new GamePane(this);
    this.transport = new Transport(this);
    this.toolbar = new Toolbar(this);
    this.cardArea = new CardArea(this, detailed);
    this.curves = new CurvesRow(this, charts, detailed);
    this.dock = new Dock(this, this.curves, this.game);
    this.headline = button("", "Read the diagnosis", () => this.dock.open("diagnosis"), "rl-chip rl-headline");
    this.error = element("p", "rl-error", { role: "alert", hidden: true });
    this.notice = element("p", "rl-notice", { role: "alert", hidden: true });
    this.queue = element("p", "rl-queue", { role: "status" });
    const captions = element("div", "rl-captions", {}, this.cardArea.legend.node, this.headline, this.curves.caption, this.curves.smoothing);
    const waiting = element("p", "rl-waiting", {}, "Preparing. The first run of an algorithm takes a few seconds to load.");
    this.body = element("div", "rl-body", { hidden: true }, this.toolbar.node, this.cardArea.node, captions, this.dock.node);
    const { hint, blankScreen } = this.presenter;
    this.node = parent.appendChild(element("div", "rl-live", {}, this.transport.node, this.error, this.body, waiting, this.notice, this.queue, hint, blankScreen));
    this.keyboard = new Keyboard(this);
    this.node.dataset.frames = 0;
    watchTheme(this.node, this.closing.signal, (theme) => {
      this.theme = theme;
      this.set({});
    });
  }

  /** Returns whether the key did anything. */
  press(key, repeated) {
    if (key === "escape" && this.enlarger.putBack()) return true;
    if (key !== "escape" || !this.run.game) return this.game.press(key, repeated) || this.presenter.press(key, repeated);
    this.send({ kind: "game", on: false });
    return true;
  }

  playOrPause() {
    const { state, speed } = this.run.status;
    this.send({ kind: state === "playing" ? "pause" : "play" });
    this.pausing = state === "playing";
    if (!this.pausing) this.dock.suggest(speed <= READABLE_RATE ? "update" : "curves");
  }

  /** Sends a control after which the run pauses on an update. */
  step(kind, details) {
    this.send({ kind, ...details });
    this.dock.suggest("update");
  }

  until(event, episode) {
    this.send({ kind: "until", event, episode });
    this.dock.suggest(event === "episode" ? "curves" : "update");
  }

  /** Plot a state's values. The same state again puts the plot away. */
  pick(state) {
    const again = this.dock.shown === "cell" && this.run.cell.state === state;
    this.send({ kind: "pick", state: again ? null : state });
    this.dock.open("cell");
  }

  connect(path) {
    if (this.connection?.path === path && !this.connection.expired) return;
    this.connection?.close();
    this.connection = new Connection(path, {
      onframe: (parts) => {
        Object.assign(this.run, parts);
        if (parts.address && this.page === location.pathname) writeAddress(parts.address.link, path.split("/").at(-1));
        this.frameWaiting = true;
        this.set({});
      },
      onlost: (error) => {
        this.run.status = { ...this.run.status, state: "error", error, can_reset: false };
        this.set({});
      },
    });
  }

  send(control) {
    this.connection.send(control);
    this.controlledAt = performance.now();
    this.connection.askForNextFrame();
  }

  /** Change what is shown, and draw again. */
  set(choices) {
    Object.assign(this.ui, choices);
    this.dirty = true;
    this.wake();
  }

  wake() {
    const asked = performance.now();
    this.animation ??= requestAnimationFrame((now) => this.tick(now, performance.now() - asked));
  }

  tick(now, waited) {
    this.animation = null;
    if (this.frameWaiting) {
      this.frameWaiting = false;
      // On a machine that cannot keep up, the frame rate gives way so that the controls need not.
      this.lateness += 0.2 * (Math.min(waited, MAX_REST_MS) - this.lateness);
      const resting = this.lateness > LATE_MS && !(now - this.controlledAt < MAX_REST_MS);
      if (resting) setTimeout(() => this.connection.askForNextFrame(), Math.min(this.lateness * 10, MAX_REST_MS));
      else this.connection.askForNextFrame();
      this.node.dataset.frames++;
    }
    if (this.dirty) this.update(now);
    if (this.cardArea.animate(now)) this.wake();
  }

  update(now) {
    this.dirty = false;
    const { status, scene } = this.run;
    Object.assign(this.node.dataset, { state: status.state, clock: status.clock ?? 0, moment: status.moment ?? "", env: scene?.env ?? "" });
    this.transport.update();
    if (this.pausing && status.state !== "playing") {
      // Opening the inspector lays the page out again, so the pause is shown first.
      this.pausing = false;
      setTimeout(() => this.run.status.state !== "playing" && this.dock.suggest("update"), PAUSE_SHOWN_MS);
    }
    const [warning, ...others] = status.warnings ?? [];
    const unplayed = this.run.baselines?.find((baseline) => baseline.problem)?.problem;
    const problem = status.error ?? (warning && `${warning}${others.length ? ` ${others.length} more stopped too.` : ""}`) ?? unplayed;
    this.error.hidden = !problem;
    setText(this.error, problem ?? "");
    this.showNotice(status);
    setText(this.queue, status.waiting ?? "");
    this.body.hidden = !scene;
    if (!scene || !this.theme) return;
    if (this.run.game && !this.game.game) this.dock.open("game");
    this.game.follow();
    this.toolbar.update();
    this.dock.update();
    const { state, next_state: next } = this.dock.shownUpdate(0)?.experience ?? {};
    this.ui.highlighted = [{ role: "s", point: state }, { role: "s′", point: next }].filter(({ point }) => Array.isArray(point));
    this.cardArea.update(now);
    this.curves.update();
    this.enlarger.update();
    this.showHeadline();
  }

  /** With one seed the curves need no caption, which leaves room for the first finding. */
  showHeadline() {
    const finding = this.run.findings?.[0];
    this.headline.hidden = !finding || this.run.scene.seeds > 1 || this.dock.shown === "diagnosis";
    this.headline.classList.toggle("rl-problem", finding?.kind === "problem");
    setText(this.headline, finding?.headline ?? "");
  }

  showNotice({ notice, clock }) {
    if (clock === undefined) return;
    const [seen, id] = [this.noticeId, notice?.id ?? 0];
    this.noticeId = id;
    if (seen === undefined || seen === id || !notice) return; // skip a notice from before this page opened
    this.tell(notice.text);
  }

  tell(text) {
    setText(this.notice, text);
    this.notice.hidden = false;
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => (this.notice.hidden = true), NOTICE_MS);
  }

  close() {
    cancelAnimationFrame(this.animation);
    this.closing.abort();
    this.game.halt();
    this.connection.close();
    this.node.remove();
  }
}

/** Streamlit calls this on every rerun. The view is built only once. */
export function mount(parent, options) {
  if (!parent.liveView?.node.isConnected) parent.liveView = new LiveView(parent, options);
  parent.liveView.connect(options.socket);
  // The front page's demonstration has no pause button, so with reduced motion it goes straight to its result.
  if (options.autoplay && !options.addressed && REDUCED_MOTION.matches) parent.liveView.send({ kind: "speed", speed: "max" });
  if (options.autoplay) parent.liveView.send({ kind: "play" });
  return parent.liveView;
}
