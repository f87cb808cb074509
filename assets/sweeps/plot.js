// The canvas, and choosing a point on it with the pointer or the keyboard.

import { Surface } from "../common/dom.js";
import { Graphics } from "../common/graphics.js";
import { ARROWS, least, nearestTowards } from "../common/nearest.js";

const REACH = 28; // pixels between the pointer and a point that it can choose

export class Plot {
  constructor(app) {
    this.app = app;
    this.surface = new Surface("The sweep's scores", () => this.draw());
    const { canvas } = this.surface;
    Object.assign(canvas, {
      role: "application",
      ariaDescription: "Arrow keys choose a point, and Enter opens its run.",
      tabIndex: 0,
      // A finger cannot hover, so its first tap shows a point and its second opens it.
      onpointermove: (event) => event.pointerType !== "touch" && this.choose(this.under(event)),
      onpointerleave: (event) => event.pointerType !== "touch" && this.choose(null),
      onclick: (event) => (this.isChosen(this.under(event)) ? this.open() : this.choose(this.under(event))),
      onkeydown: (event) => this.press(event),
      onblur: () => this.choose(null),
    });
    this.reset();
  }

  reset() {
    this.marks = [];
    this.chosen = this.range = null;
  }

  isChosen(mark) {
    return Boolean(mark) && mark.arm === this.chosen?.arm && mark.point === this.chosen.point;
  }

  choose(mark) {
    this.chosen = mark ? { arm: mark.arm, point: mark.point } : null;
    this.surface.canvas.style.cursor = mark ? "pointer" : "";
    this.app.refresh();
  }

  open() {
    this.app.open(this.chosen);
  }

  under(event) {
    const [x, y] = this.surface.locate(event);
    const distance = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const inReach = (mark) => (mark.width ? Math.abs(mark.x - x) <= mark.width / 2 && Math.abs(mark.y - y) <= mark.height / 2 : distance(mark) < REACH);
    return least(this.marks.filter(inReach), distance);
  }

  press(event) {
    const from = this.marks.find((mark) => this.isChosen(mark));
    if (event.key === "Enter" && from) this.open();
    if (event.key === "Escape") this.choose(null);
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    this.choose(from ? (this.neighbour(from, ARROWS[event.key]) ?? from) : this.marks[0]);
  }

  /** Among curves, left and right follow one and up and down change the arm. Elsewhere, the nearest that way. */
  neighbour(from, [right, down]) {
    if (this.app.sweep.parts.kind !== "curves") return nearestTowards(this.marks, from, [right, down]);
    const ahead = (mark) => (mark.x - from.x) * right + (mark.y - from.y + (mark.arm - from.arm) * 1e-6) * down;
    const inLine = (mark) => (right ? mark.arm === from.arm : mark.point === from.point);
    return least(this.marks.filter((mark) => inLine(mark) && ahead(mark) > 0), ahead);
  }

  draw() {
    const { parts: outline, views: scores } = this.app.sweep;
    const context = outline && this.surface.begin();
    if (!context) return;
    const gfx = new Graphics(context, this.app.theme);
    this.marks = this.app.drawPlot(gfx, this, outline, scores);
  }
}
