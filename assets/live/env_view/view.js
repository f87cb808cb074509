// One environment on one canvas: drawing, animation, and mouse and keyboard input.

import { Surface } from "../../common/dom.js";
import { Graphics } from "../../common/graphics.js";
import { PAINTERS } from "../painters/index.js";
import { paintPlaying } from "../painters/playing.js";
import { Cursor } from "./cursor.js";
import { describeEnvironment } from "./descriptions.js";
import { paintHighlights } from "./highlights.js";
import { Motion } from "./motion.js";
import { Playback } from "./playback.js";

export class EnvView {
  /** A view without an agent cannot be painted. */
  constructor(app, label, hasAgent) {
    this.app = app;
    this.motion = hasAgent ? new Motion() : null;
    this.playback = new Playback();
    this.surface = new Surface(label, () => this.draw(performance.now()));
    this.node = this.surface.node;
    this.cursor = new Cursor(this);
    Object.assign(this.surface.canvas, {
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.point(event),
      onpointerup: () => this.release(),
      onclick: (event) => this.canPaint || this.pick(this.painted?.under(...this.surface.locate(event))),
      onpointercancel: () => (this.stroke = null),
      onpointerleave: () => app.set({ hover: null }),
    });
  }

  show(scene) {
    this.scene = scene;
    this.stale = true;
    this.playback.running ||= Boolean(this.playback.clip?.repeats); // an earlier agent plays while the run is paused
    this.node.classList.toggle("rl-paintable", this.canPaint);
    this.cursor.update();
  }

  get animating() {
    return this.playback.animating || Boolean(this.scene?.view.v && this.motion?.animating);
  }

  get canPaint() {
    return Boolean(this.motion && this.app.ui.brush && this.scene?.layout.paintable);
  }

  draw(now) {
    const context = this.scene && this.surface.begin();
    if (!context) return;
    const { app, surface, motion, stroke } = this;
    this.moment = this.playback.clip ? this.playback.at(now) : null;
    // While a person plays, the picture shows their action, not the one that the agent prefers.
    const chosen = this.playback.clip?.chosen;
    const moment = this.moment && chosen ? { ...this.moment, q: null, probabilities: null, action: chosen } : this.moment;
    const scene = { ui: app.ui, ...this.scene, hover: app.ui.hover, motion, moment, stroke, now };
    const gfx = new Graphics(context, app.theme);
    this.painted = (scene.view.v ? PAINTERS[scene.layout.kind] : paintPlaying)(gfx, surface.width, surface.height, scene);
    const picked = app.dock.shown === "cell" ? app.run.cell?.state : undefined;
    if (motion) paintHighlights(gfx, surface.width, this.painted.place, scene.layout, app.dock.shownUpdate(app.run.views.arms.indexOf(scene.view)), picked);
    surface.describe(...describeEnvironment(scene));
    this.stale = false;
  }

  pick(under) {
    if (under?.state !== undefined) this.app.pick(under.state);
  }

  /** Adds the cell, if any, to the stroke under way. `release` sends it. */
  paint(under) {
    const { brush } = this.app.ui;
    this.stroke ??= { brush, letter: brush === "reward" ? "." : brush, cells: new Set() };
    if (under && brush === "S") this.stroke.cells.clear();
    if (under) this.stroke.cells.add(under.cell);
  }

  press(event) {
    if (this.canPaint && event.button === 0) {
      this.surface.canvas.setPointerCapture(event.pointerId);
      this.paint(null);
      this.stroke.at = this.surface.locate(event);
    }
    this.point(event);
  }

  point(event) {
    const [x, y] = this.surface.locate(event);
    const { stroke } = this;
    if (stroke?.at) {
      // A fast pointer skips pixels, and a wall must have no gaps.
      const [fromX, fromY] = stroke.at;
      const steps = Math.ceil(Math.hypot(x - fromX, y - fromY) / 2) + 1;
      for (let step = 1; step <= steps; step++) {
        this.paint(this.painted.under(fromX + ((x - fromX) * step) / steps, fromY + ((y - fromY) * step) / steps));
      }
      stroke.at = [x, y];
    }
    this.app.set({ hover: this.painted?.under(x, y) });
  }

  release() {
    const { stroke, app } = this;
    this.stroke = null;
    app.set({});
    if (!stroke?.cells.size) return;
    const width = this.scene.layout.rows[0].length;
    const cells = [...stroke.cells].map((cell) => [Math.floor(cell / width), cell % width]);
    app.send(stroke.brush === "reward" ? { kind: "reward", cells, reward: app.ui.reward } : { kind: "paint", cells, letter: stroke.brush });
  }
}
