// The replay buffer from oldest to newest: how often each part is sampled, and its priority.

import { Surface, element, setText } from "../../common/dom.js";
import { compact, count } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";

const MARGIN = { side: 6, bottom: 30 };

export class ReplayBufferCard {
  constructor(app) {
    this.app = app;
    this.fill = element("span", "rl-note");
    this.surface = new Surface("The replay buffer by age", () => app.set({}));
    const title = "Bars: how often the latest 50 batches sampled transitions of each age. Each row is scaled to its own largest value.";
    const header = element("header", "", { title }, element("h3", "", {}, "Replay buffer"), this.fill);
    this.node = element("section", "rl-card rl-chart rl-replay", { hidden: true }, header, this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  update() {
    const { run, theme } = this.app;
    const { replay } = run.views.arms[0];
    this.node.hidden = !replay;
    const context = replay && this.surface.begin();
    if (!context) return;
    setText(this.fill, `${count(replay.size)} of ${compact(replay.capacity)}`);
    const gfx = new Graphics(context, theme);
    const [left, right, bottom] = [MARGIN.side, this.surface.width - MARGIN.side, this.surface.height - MARGIN.bottom];
    const rows = [["sampled", replay.sampled, theme.trace], ["priority", replay.priority, theme.arms[0]], ["reward", replay.reward, theme.wall]]
      .filter(([, values]) => values);
    this.surface.describe(`It holds ${this.fill.textContent} transitions`, `Rows: ${rows.map(([label]) => label).join(", ")}`);
    const pitch = bottom / rows.length;
    rows.forEach(([label, values, colour], row) => {
      const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
      const y = (value) => pitch * (row + 1) - ((value - low) / (high - low || 1)) * (pitch - 17);
      const width = (right - left) / values.length;
      gfx.text(label, left, pitch * row + 10, { size: 11.5, align: "left" });
      gfx.line([[left, y(0)], [right, y(0)]], theme.line);
      context.fillStyle = colour;
      values.forEach((value, age) => context.fillRect(right - (age + 1) * width, y(0), width * 0.8, y(value) - y(0)));
    });
    gfx.text(count(replay.size), left, bottom + 10, { size: 11, align: "left" });
    gfx.text("0", right, bottom + 10, { size: 11, align: "right" });
    gfx.text("age in steps", (left + right) / 2, bottom + 23, { size: 11 });
  }
}
