// For each continuous action: the policy's density, the critic's Q over its range, and the chosen value.

import { Surface, element, setText } from "../../common/dom.js";
import { number, signed, ticks } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";
import { legible } from "../../common/theme.js";

const MARGIN = { left: 44, right: 10, top: 20, bottom: 32 };
const ROOMY = 110; // the height that a whole chart needs

/** An action without bounds can leave the range that is drawn. */
const shareOf = (amount, low, high) => Math.min(Math.max((amount - low) / (high - low), 0), 1);

export class ContinuousActionsCard {
  constructor(app) {
    this.app = app;
    this.title = element("h3");
    this.note = element("span", "rl-note");
    this.surface = new Surface("The actor's action in the current state", () => app.set({}));
    this.node = element("section", "rl-card rl-values", {}, element("header", "", {}, this.title, this.note), this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  update(arm) {
    this.arm = arm;
    const moment = !arm.view.v && arm.envView.playback.queue[0];
    this.node.hidden = !moment?.action;
    if (moment) setText(this.title, moment.qCurve && moment.action.length < 3 ? "Actor and critic" : "Policy in this state");
  }

  animate() {
    const context = !this.node.hidden && this.arm?.envView.moment?.action && this.surface.begin();
    if (!context) return;
    const { moment } = this.arm.envView;
    const { controls } = this.app.run.scene.layout;
    const gfx = new Graphics(context, this.app.theme);
    const share = this.surface.height / controls.length;
    setText(this.note, Number.isFinite(moment.stateValue) ? `V(s) = ${number(moment.stateValue)}` : "");
    this.surface.describe(...controls.map(({ name, low, high }, which) => `${name} ${signed(Number(moment.action[which].toFixed(2)))}, from ${number(low)} to ${number(high)}`));
    controls.forEach((control, which) => {
      const own = (curves) => curves?.subarray((which * curves.length) / controls.length, ((which + 1) * curves.length) / controls.length);
      if (share < ROOMY) return this.drawBriefly(gfx, which, controls.length, control, moment.action[which], own(moment.density));
      this.drawControl(gfx, which * share, (which + 1) * share, control, moment.action[which], own(moment.density), own(moment.qCurve));
    });
  }

  /** Where actions are many, each gets one line: its range, the density over that, and the choice. */
  drawBriefly(gfx, which, count, { name, low, high }, chosen, density) {
    const { theme } = gfx;
    const { width, height } = this.surface;
    const pitch = Math.min((height - 18) / count, 56);
    const [top, size] = [(height - 18 - pitch * count) / 2, Math.min(12, pitch)];
    const [left, right, base] = [Math.min(76, width * 0.3), width - 46, top + (which + 1) * pitch - 3];
    gfx.text(name, 0, base - size / 2, { size, align: "left", colour: theme.text, fit: left - 8 });
    gfx.text(signed(Number(chosen.toFixed(2))), width, base - size / 2, { size, align: "right", colour: theme.text });
    gfx.line([[left, base], [right, base]], theme.wall);
    if (density) {
      const tallest = Math.max(...density, 2.5 / (high - low));
      const outline = Array.from(density, (value, level) => [left + (level / (density.length - 1)) * (right - left), base - (value / tallest) * (pitch - 5)]);
      gfx.faded(0.35, () => gfx.polygon([[left, base], ...outline, [right, base]], theme.arms[0]));
    }
    gfx.disc(left + shareOf(chosen, low, high) * (right - left), base, Math.min(4.5, pitch / 3), theme.arms[0], theme.paper, 1.5);
    if (!which) gfx.text(`${density ? "policy density" : "action"}, from lowest to highest`, width / 2, top + pitch * count + 11, { size: 11.5, fit: width });
  }

  drawControl(gfx, from, to, { name, low, high }, chosen, density, q) {
    const { theme } = gfx;
    const [left, right, top, bottom] = [q ? MARGIN.left : MARGIN.right, this.surface.width - MARGIN.right, from + MARGIN.top, to - MARGIN.bottom];
    const x = (amount) => left + shareOf(amount, low, high) * (right - left);
    const trace = (values, y) => Array.from(values, (value, level) => [left + (level / (values.length - 1)) * (right - left), y(value)]);
    for (const tick of ticks(low, high, (right - left) / 50)) {
      gfx.line([[x(tick), top], [x(tick), bottom]], theme.line);
      gfx.text(number(tick), x(tick), bottom + 10, { size: 11 });
    }
    gfx.line([[left, bottom], [right, bottom]], theme.wall);
    gfx.text(`${name}: ${signed(Number(chosen.toFixed(2)))}`, (left + right) / 2, bottom + 24, { size: 12, colour: theme.text });

    const split = q && density ? top + (bottom - top) * 0.58 : q ? bottom : top;
    if (density) {
      // A policy spread over the whole range stays low, so that narrowing shows as rising.
      const tallest = Math.max(...density, 2.5 / (high - low));
      const outline = trace(density, (value) => bottom - (value / tallest) * (bottom - split - 6));
      gfx.faded(0.28, () => gfx.polygon([[left, bottom], ...outline, [right, bottom]], theme.arms[0]));
      gfx.line(outline, theme.arms[0], 1.8);
      gfx.text("policy density", right, from + 9, { size: 11.5, align: "right", colour: legible(theme.arms[0], theme), weight: 600 });
    }
    let markerY = bottom;
    if (q) {
      const [least, most] = [Math.min(...q), Math.max(...q)];
      const y = (value) => split - 8 - ((value - least) / (most - least || 1)) * (split - 14 - top);
      const curve = trace(q, y);
      const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(most) / (most - least || 1))) + 1, 3), 5);
      gfx.line(curve, theme.text, 2);
      for (const value of [least, most]) gfx.text(number(value, digits || 3), left - 5, y(value), { size: 11, align: "right", fit: left - 5 });
      gfx.text("critic's Q(s, a)", 0, from + 9, { size: 11.5, align: "left", colour: theme.text, weight: 600 });
      const along = shareOf(chosen, low, high) * (q.length - 1);
      const level = Math.min(Math.floor(along), q.length - 2);
      markerY = curve[level][1] + (curve[level + 1][1] - curve[level][1]) * (along - level);
    }
    gfx.line([[x(chosen), q ? markerY : top], [x(chosen), bottom]], theme.arms[0], 1.3, [3, 3]);
    gfx.disc(x(chosen), markerY, 5.5, theme.arms[0], theme.paper, 2);
  }
}
