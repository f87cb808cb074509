// Cards that show one mechanism at work: PPO's clipping, TRPO's line search, and parallel workers.

import { Key, Surface, element, setText } from "../../common/dom.js";
import { count, number, percent, ticks } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";
import { legible } from "../../common/theme.js";
import { Chart, drawPlaceholder } from "./chart.js";

const MARGIN = { left: 40, right: 8, top: 6, bottom: 30 };
const WORKER_COLOURS = ["#2f7fe0", "#e8791a", "#cc5fa8", "#0fa37a", "#8a6fdf", "#b8a019", "#56b4e9", "#8893a6"];

/** It shows while the first arm's view has `part`, which is null until there has been an update. */
class MechanismCard {
  constructor(app, part, title, help, surface = new Surface(title, () => app.set({}))) {
    Object.assign(this, { app, part, surface, key: new Key() });
    this.note = element("span", "rl-note");
    const header = element("header", "", { title: help }, element("h3", "", {}, title), this.note);
    this.node = element("section", "rl-card rl-chart rl-mechanism", { hidden: true }, header, this.key.node, surface.node);
    app.enlarger.offer(this.node, surface);
  }

  update() {
    const shown = this.app.run.views.arms[0][this.part];
    this.node.hidden = shown === undefined;
    if (shown) this.show(shown);
    else this.showNothing();
  }

  showNothing() {
    const { surface } = this;
    setText(this.note, "");
    this.key.show([]);
    surface.describe("No update yet");
    const context = surface.begin();
    if (context) drawPlaceholder(new Graphics(context, this.app.theme), "No update yet", surface.width / 2, (surface.height - MARGIN.bottom) / 2, surface.width);
  }

  /** Draws the axes, and gives the gfx and both scales. */
  plot([xLabel, xLow, xHigh], [yLabel, yLow, yHigh]) {
    const context = this.surface.begin();
    if (!context) return {};
    const gfx = new Graphics(context, this.app.theme);
    const [left, top, right, bottom] = [MARGIN.left, MARGIN.top, this.surface.width - MARGIN.right, this.surface.height - MARGIN.bottom];
    const x = (value) => left + ((value - xLow) / (xHigh - xLow)) * (right - left);
    const y = (value) => bottom - ((value - yLow) / (yHigh - yLow)) * (bottom - top);
    for (const tick of ticks(xLow, xHigh, (right - left) / 55)) gfx.text(number(tick), Math.min(x(tick), right - 6), bottom + 10, { size: 11 });
    for (const tick of ticks(yLow, yHigh, (bottom - top) / 40)) {
      gfx.line([[left, y(tick)], [right, y(tick)]], tick ? gfx.theme.line : gfx.theme.wall);
      gfx.text(number(tick), left - 4, y(tick), { size: 11, align: "right", fit: 24 });
    }
    gfx.text(xLabel, (left + right) / 2, bottom + 23, { size: 11 });
    gfx.text(yLabel, 6, (top + bottom) / 2, { size: 11, upright: true });
    return { gfx, x, y, left, top, right, bottom };
  }
}

export class RatiosCard extends MechanismCard {
  constructor(app) {
    const help = "Each dot is a sample of the latest batch. It counts as clipped when its probability ratio is outside 1 ± ε. In the shaded corners it gives no gradient.";
    super(app, "ratios", "Ratios", help);
  }

  /** The engine adds an `earlier` batch once updates hardly move the policy. */
  show({ ratio, advantage, clip, clipped, clip_fraction: clipFraction, earlier }) {
    const [reach, height] = [2.5 * (clip ?? 0.2), Math.ceil(Math.max(...[...advantage, ...(earlier?.advantage ?? [])].map(Math.abs), 1))];
    const { gfx, x, y, left, top, right, bottom } = this.plot(["new ÷ old probability", Math.max(1 - reach, 0), 1 + reach], ["advantage", -height, height]);
    if (!gfx) return;
    const { theme } = gfx;
    const range = (ratios) => `ratios from ${number(Math.min(...ratios))} to ${number(Math.max(...ratios))}`;
    setText(this.note, earlier ? "all near 1" : clipped ? `${percent(clipFraction)} clipped` : "");
    this.key.show([["latest batch", theme.arms[0], "dot"], ...(earlier ? [[`update ${count(earlier.update)}`, theme.muted, "ring"]] : clip ? [["clipped", theme.arms[1], "dot"]] : [])]);
    this.surface.describe(`${ratio.length} samples of the latest batch, with ${range(ratio)}`, this.note.textContent, earlier && `Update ${count(earlier.update)} had ${range(earlier.ratio)}`);
    if (clip) {
      gfx.faded(0.16, () => {
        gfx.box(x(1 + clip), top, right - x(1 + clip), y(0) - top, theme.arms[1]);
        gfx.box(left, y(0), x(1 - clip) - left, bottom - y(0), theme.arms[1]);
      });
      const style = { size: 11, colour: legible(theme.arms[1], theme) };
      gfx.text("no gradient", right - 3, top + 8, { ...style, align: "right" });
      gfx.text("no gradient", left + 3, bottom - 8, { ...style, align: "left" });
    }
    gfx.line([[x(1), top], [x(1), bottom]], theme.wall);
    const radius = right - left > 400 ? 4 : 2;
    const dot = (value, height, ...colours) => gfx.disc(Math.min(Math.max(x(value), left), right), y(height), radius, ...colours);
    gfx.faded(0.6, () => {
      earlier?.ratio.forEach((value, index) => dot(value, earlier.advantage[index], null, theme.muted));
      ratio.forEach((value, index) => dot(value, advantage[index], theme.arms[clipped?.[index] ? 1 : 0]));
    });
  }
}

export class LineSearchCard extends MechanismCard {
  constructor(app) {
    super(app, "trust", "Line search", "TRPO proposes a step, and shortens it until it improves the surrogate objective and stays within the KL limit.");
  }

  show({ kl, gain, limit, accepted }) {
    const finite = (values) => [...values].filter(Number.isFinite);
    const [low, high] = [Math.min(0, ...finite(gain)) * 1.2, Math.max(0, ...finite(gain)) * 1.45 || 1];
    const { gfx, x, y, top, right, bottom } = this.plot(["KL divergence", 0, Math.max(limit * 1.8, ...finite(kl)) * 1.1], ["improvement", low, high]);
    if (!gfx) return;
    const { theme } = gfx;
    setText(this.note, accepted < 0 ? "all rejected" : accepted ? `try ${accepted + 1}` : "full step");
    this.key.show([["tried", theme.text, "ring"], ["accepted", theme.arms[0], "dot"]]);
    this.surface.describe(`KL limit ${number(limit)}`, `Steps tried, by their KL: ${Array.from(kl, (value) => number(value)).join(", ")}`, this.note.textContent);
    gfx.faded(0.13, () => gfx.box(x(limit), top, right - x(limit), bottom - top, theme.arms[1]));
    gfx.text("over the limit", right - 3, bottom - 8, { size: 11, align: "right", fit: right - x(limit) - 4 });
    const places = Array.from(kl, (value, index) => [x(value), y(gain[index])]);
    gfx.line([...places, [x(0), y(0)]], theme.wall, 1, [2, 3]);
    places.forEach((place, index) => gfx.disc(...place, index === accepted ? 5 : 3.5, index === accepted ? theme.arms[0] : theme.paper, index === accepted ? theme.paper : theme.text, 1.5));
    const label = (words, [px, py], rise, colour) => gfx.text(words, Math.min(px, right - 30), py + rise, { size: 11.5, weight: 600, colour, halo: theme.paper });
    if (places.length) label("proposed", places[0], -12, theme.text);
    if (accepted >= 0) label("accepted", places[accepted], 14, legible(theme.arms[0], theme));
  }
}

export class WorkersCard extends MechanismCard {
  constructor(app) {
    const chart = new Chart(app, "Each worker's returns");
    super(app, "workers", "Workers' returns", "One line for each worker process.", chart.surface);
    this.chart = chart;
    this.note.className = "rl-key";
  }

  show(workers) {
    const colourOf = (index) => WORKER_COLOURS[index % WORKER_COLOURS.length];
    const series = workers.map(({ x, returns }, index) => ({ name: `Worker ${index + 1}`, x, band: returns, colour: colourOf(index) }));
    const { unit, budget } = this.app.run.scene;
    this.chart.show({ series, copies: [], marks: [], unit, budget });
    this.key.show(this.chart.marksKey);
    this.note.replaceChildren(...workers.slice(0, WORKER_COLOURS.length).map(({ note, staleness }, index) => {
      const title = [`Worker ${index + 1}`, note, staleness !== null && `${number(staleness, 2)} updates stale`].filter(Boolean).join(", ");
      const label = element("b", "", { title }, String(index + 1));
      label.style.color = legible(colourOf(index), this.app.theme);
      return label;
    }));
  }
}
