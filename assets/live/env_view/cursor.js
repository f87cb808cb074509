// The keyboard cursor on an environment: arrows move it, and Enter picks or paints.

import { element, setText } from "../../common/dom.js";
import { ARROWS, least, nearestTowards } from "../../common/nearest.js";
import { describeSpot } from "./descriptions.js";

export class Cursor {
  constructor(envView) {
    this.envView = envView;
    this.status = envView.node.appendChild(element("p", "rl-unseen", { "aria-live": "polite" }));
    this.hint = envView.node.appendChild(element("p", "rl-cursor-hint", { "aria-hidden": true }));
    const { canvas } = envView.surface;
    Object.assign(canvas, {
      onfocus: () => canvas.matches(":focus-visible") && this.moveTo(this.index),
      onblur: () => this.leave(),
      onkeydown: (event) => this.press(event),
      onkeyup: ({ key }) => key === "Shift" && envView.release(),
    });
  }

  /** Only an environment with discrete states takes the focus. */
  update() {
    const { scene, canPaint, surface: { canvas } } = this.envView;
    const usable = Boolean(scene.view.v);
    const hint = canPaint ? "Arrows move · Enter paints · Shift and arrows paint a line" : "Arrows move · Enter plots the state";
    if (this.offered === (usable && hint)) return;
    this.offered = usable && hint;
    setText(this.hint, hint);
    Object.assign(canvas, { role: usable ? "application" : "img", tabIndex: usable ? 0 : -1, ariaDescription: usable ? hint : null });
  }

  /** Places are kept by their index, so that the cursor stays on its cell when the picture is resized. */
  moveTo(index) {
    const { app, painted, scene } = this.envView;
    const spots = painted?.spots() ?? [];
    if (!spots.length) return;
    const agent = (scene.position >= 0 && painted.place(scene.position)) || spots[0];
    this.spot = spots[index] ?? least(spots, ({ x, y }) => Math.hypot(x - agent.x, y - agent.y));
    [this.spots, this.index] = [spots, spots.indexOf(this.spot)];
    this.under = painted.under(this.spot.x, this.spot.y);
    setText(this.status, describeSpot(scene, this.under));
    app.set({ hover: this.under });
  }

  press(event) {
    const { envView } = this;
    const [direction, acts] = [ARROWS[event.key], event.key === "Enter" || event.key === " "];
    if (!this.offered || (!direction && !acts)) return;
    event.preventDefault();
    this.moveTo(this.index);
    if (envView.canPaint && (acts || event.shiftKey)) envView.paint(this.under);
    if (acts) return envView.canPaint ? envView.release() : envView.pick(this.under);
    this.moveTo(this.spots.indexOf(nearestTowards(this.spots, this.spot, direction) ?? this.spot));
    if (envView.stroke) envView.paint(this.under);
  }

  leave() {
    this.envView.release();
    if (this.envView.app.ui.hover === this.under) this.envView.app.set({ hover: null });
  }
}
