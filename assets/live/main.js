// The live view. It only draws: every number comes from the engine, and every control goes back to it.

import { Connection } from "./connection.js";
import { CurvesRow } from "./curves.js";
import { element, setText } from "./dom.js";
import { Stage } from "./stage.js";
import { readTheme } from "./theme.js";
import { Tools } from "./tools.js";
import { Transport } from "./transport.js";

const THEME_CHECK_MS = 300; // Streamlit does not announce a change of theme
const NOTICE_MS = 5000;
const LATE_MS = 20; // a browser that waits longer than this to draw is overloaded
const MAX_REST_MS = 400;

class LiveView {
  constructor(parent, { detailed, charts }) {
    const layers = new Set(["arrows", "path", "traces", ...(detailed ? ["mistakes"] : [])]);
    this.ui = { wantedHeat: "q", layers, reference: "exact", brush: null, reward: -10, smoothing: detailed ? 0.4 : 0.15, hover: null };
    this.run = { status: { state: "preparing" } };
    this.lateness = 0;
    this.transport = new Transport(this);
    this.tools = new Tools(this);
    this.stage = new Stage(this, detailed);
    this.curves = new CurvesRow(this, charts);
    this.error = element("p", "rl-error", { role: "alert", hidden: true });
    this.notice = element("p", "rl-notice", { role: "alert", hidden: true });
    const captions = element("div", "rl-captions", {}, this.stage.legend.node, this.curves.caption, this.curves.smoothing);
    const waiting = element("p", "rl-waiting", {}, "Preparing. The first run of an algorithm compiles it, which takes a few seconds.");
    this.body = element("div", "rl-body", { hidden: true }, this.tools.node, this.stage.node, captions, this.curves.node);
    this.node = parent.appendChild(element("div", "rl-live", {}, this.transport.node, this.error, this.body, waiting, this.notice));
    this.node.dataset.frames = 0;
    this.checkTheme();
    this.themeTimer = setInterval(() => this.checkTheme(), THEME_CHECK_MS);
  }

  connect(path) {
    if (this.connection?.path === path) return;
    this.connection?.close();
    this.connection = new Connection(path, {
      onframe: (parts) => {
        Object.assign(this.run, parts);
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

  checkTheme() {
    const theme = readTheme(this.node);
    if (theme.key === this.theme?.key) return;
    this.theme = theme;
    this.node.classList.toggle("rl-dark", theme.dark);
    this.set({});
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
    if (this.stage.animate(now)) this.wake();
  }

  update(now) {
    this.dirty = false;
    const { status, scene } = this.run;
    Object.assign(this.node.dataset, { state: status.state, clock: status.clock ?? 0 });
    this.transport.update();
    this.error.hidden = !status.error;
    setText(this.error, status.error ?? "");
    this.showNotice(status);
    this.body.hidden = !scene;
    if (!scene) return;
    this.tools.update();
    this.stage.update(now);
    this.curves.update();
  }

  showNotice({ notice, clock }) {
    if (clock === undefined) return;
    const [seen, id] = [this.noticeId, notice?.id ?? 0];
    this.noticeId = id;
    if (seen === undefined || seen === id || !notice) return; // one from before this page opened is old news
    setText(this.notice, notice.text);
    this.notice.hidden = false;
    clearTimeout(this.noticeTimer);
    this.noticeTimer = setTimeout(() => (this.notice.hidden = true), NOTICE_MS);
  }

  close() {
    cancelAnimationFrame(this.animation);
    clearInterval(this.themeTimer);
    this.connection.close();
    this.node.remove();
  }
}

/** Streamlit calls this on every rerun. The view is built only once. */
export function mount(parent, options) {
  if (!parent.liveView?.node.isConnected) parent.liveView = new LiveView(parent, options);
  parent.liveView.connect(options.socket);
  if (options.autoplay) parent.liveView.send({ kind: "play" });
  return parent.liveView;
}
