// Value and policy over two chosen quantities of the state, with the replay and the agent on top.

import { Surface, element, select } from "./dom.js";
import { number, ticks } from "./format.js";
import { Pen } from "./pen.js";
import { Scale } from "./theme.js";
import { actionsOf } from "./worlds/playing.js";

const MARGIN = { left: 34, right: 2, top: 2, bottom: 16 };
const GLYPH_EVERY = 4;

export class MapCard {
  constructor(app) {
    this.app = app;
    this.surface = new Surface("A map of the agent's values and choices", () => app.set({}));
    this.header = element("header", "rl-axes", { title: "The two quantities on the map. All others are held at 0." });
    this.marker = element("i", "rl-marker");
    this.surface.node.append(this.marker);
    this.node = element("section", "rl-card rl-map", {}, this.header, this.surface.node);
  }

  offer(axes) {
    const names = Object.fromEntries(axes.map(({ name }, index) => [index, name]));
    const choose = (which) => (value) => {
      const chosen = [...this.app.run.map.axes];
      if (chosen[1 - which] === Number(value)) chosen.reverse();
      chosen[which] = Number(value);
      this.app.send({ kind: "axes", across: chosen[0], upward: chosen[1] });
    };
    this.menus = [select("Across", names, choose(0)), select("Upwards", names, choose(1))];
    this.header.replaceChildren(element("label", "", {}, "↑", this.menus[1]), element("label", "", {}, "→", this.menus[0]));
  }

  update(arm) {
    const { run: { map, scene }, ui, theme } = this.app;
    this.arm = arm;
    this.node.hidden = !map;
    if (!map) return;
    if (this.env !== scene.env) this.offer(scene.axes);
    if (this.env !== scene.env || String(map.axes) !== this.chosen) map.axes.forEach((axis, which) => (this.menus[which].value = axis));
    [this.env, this.chosen] = [scene.env, String(map.axes)];
    const context = this.surface.begin();
    if (!context) return;

    const pen = new Pen(context, theme);
    const scale = new Scale(map.stops);
    const { left, top } = MARGIN;
    const [width, height] = [this.surface.width - left - MARGIN.right, this.surface.height - top - MARGIN.bottom];
    const [across, upward] = map.axes.map((axis) => scene.axes[axis]);
    const x = (value) => left + ((value - across.low) / (across.high - across.low)) * width;
    const y = (value) => top + ((upward.high - value) / (upward.high - upward.low)) * height;
    this.place = (point) => [x(point[map.axes[0]]), y(point[map.axes[1]])];

    pen.pixels(left, top, map.side, map.side, [width / map.side, height / map.side], (cell) => scale.colour(map.value[cell]));
    for (const tick of ticks(across.low, across.high, width / 60)) {
      pen.text(number(tick), Math.min(x(tick), left + width - 8), top + height + 9, { size: 11 });
    }
    for (const tick of ticks(upward.low, upward.high, height / 45)) {
      pen.text(number(tick), left - 4, Math.max(y(tick), 6), { size: 11, align: "right" });
    }
    pen.clipped(left, top, width, height, () => {
      if (ui.layers.has("replay") && arm.view.replay?.held) this.drawReplay(pen, arm.view.replay, scene.axes.length);
      if (ui.layers.has("arrows")) this.drawPolicy(pen, map, scale, [width / map.side, height / map.side]);
    });
  }

  drawPolicy(pen, { side, action, value }, scale, [cellWidth, cellHeight]) {
    const { glyphs } = actionsOf(this.app.run.scene.layout, this.arm.board.playback.queue[0].q.length);
    const corner = (row, column) => [MARGIN.left + column * cellWidth, MARGIN.top + row * cellHeight];
    pen.context.beginPath();
    action.forEach((choice, cell) => {
      const [row, column] = [Math.floor(cell / side), cell % side];
      if (column && choice !== action[cell - 1]) pen.context.rect(...corner(row, column), 0.01, cellHeight);
      if (row && choice !== action[cell - side]) pen.context.rect(...corner(row, column), cellWidth, 0.01);
    });
    pen.finish(null, "#ffffffcc", 1.2);
    for (let row = GLYPH_EVERY / 2; row < side; row += GLYPH_EVERY) {
      for (let column = GLYPH_EVERY / 2; column < side; column += GLYPH_EVERY) {
        const cell = row * side + column;
        pen.text(glyphs[action[cell]], ...corner(row + 0.5, column + 0.5), { size: 15, weight: 700, colour: scale.ink(value[cell]) });
      }
    }
  }

  drawReplay(pen, { held, batch, held_priority: priorities }, dimensions) {
    const highest = priorities && Math.max(...priorities);
    const each = (points, draw) => {
      for (let at = 0; at < points.length; at += dimensions) draw(this.place(points.subarray(at, at + dimensions)), at / dimensions);
    };
    each(held, (place, index) => pen.disc(...place, priorities ? 0.8 + (3.2 * priorities[index]) / highest : 1.4, "#151b2988"));
    each(batch, (place) => pen.disc(...place, 2.6, null, pen.theme.trace, 1.3));
  }

  animate() {
    const point = this.arm?.board.moment?.point;
    if (this.node.hidden || !point || !this.place) return;
    const [x, y] = this.place(point);
    this.marker.style.translate = `${x}px ${y}px`;
  }
}
