// Value and policy over two chosen quantities of the state, with the replay and the agent on top.

import { Key, Surface, element, select } from "./dom.js";
import { number, ticks } from "./format.js";
import { Pen } from "./pen.js";
import { shadingOf, sureness } from "./shading.js";
import { actionsOf, lean } from "./worlds/playing.js";

const MARGIN = { left: 34, right: 2, top: 2, bottom: 16 };
const BUTTON_WIDTH = 24; // in the corner, where a label would go
const GLYPH_EVERY = 4;
const MOST_SYMBOLS = 3;

export class MapCard {
  constructor(app) {
    this.app = app;
    this.surface = new Surface("A map of the states", () => app.set({}));
    this.header = element("header", "rl-axes", { title: "The two state variables on the map. The others are fixed at 0, or at the nearest value in their range." });
    this.marker = element("i", "rl-marker");
    this.surface.node.append(this.marker);
    this.key = new Key();
    this.node = element("section", "rl-card rl-map", {}, this.header, this.key.node, this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  offer(axes) {
    const names = Object.fromEntries(axes.map(({ name }, index) => [index, name]));
    const choose = (which) => (value) => {
      const chosen = [...this.app.run.map.axes];
      if (chosen[1 - which] === Number(value)) chosen.reverse();
      chosen[which] = Number(value);
      this.app.send({ kind: "axes", across: chosen[0], upward: chosen[1] });
    };
    this.menus = [select("Horizontal axis", names, choose(0)), select("Vertical axis", names, choose(1))];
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
    const stored = ui.layers.has("replay") && arm.view.replay?.held;
    this.key.show([
      ["now", theme.arms[0], "dot"],
      ...(stored ? [["stored", theme.muted, "dot"], ["sampled", theme.trace, "ring"]] : []),
      ...(ui.layers.has("arrows") && this.glyphs ? [["action changes", "#ffffff", "edge"]] : []),
    ]);
    const context = this.surface.begin();
    if (!context) return;

    const pen = new Pen(context, theme);
    const shading = shadingOf(map, scene.layout, ui.heat);
    const { left, top } = MARGIN;
    const [width, height] = [this.surface.width - left - MARGIN.right, this.surface.height - top - MARGIN.bottom];
    const [across, upward] = map.axes.map((axis) => scene.axes[axis]);
    const x = (value) => left + ((value - across.low) / (across.high - across.low)) * width;
    const y = (value) => top + ((upward.high - value) / (upward.high - upward.low)) * height;
    this.place = (point) => [x(point[map.axes[0]]), y(point[map.axes[1]])];
    const { name, stops, swatches } = shading.legend;
    const colours = swatches ? "the most probable action" : stops.length ? `${name}, from ${number(stops[0])} to ${number(stops.at(-1))}` : name;
    this.surface.describe(`${across.name} across and ${upward.name} upwards, coloured by ${colours}`);

    pen.pixels(left, top, map.side, map.side, [width / map.side, height / map.side], shading.colour);
    for (const tick of ticks(across.low, across.high, width / 60)) {
      if (x(tick) < left + width - BUTTON_WIDTH) pen.text(number(tick), x(tick), top + height + 9, { size: 11 });
    }
    for (const tick of ticks(upward.low, upward.high, height / 45)) {
      pen.text(number(tick), left - 4, Math.max(y(tick), 6), { size: 11, align: "right" });
    }
    pen.clipped(left, top, width, height, () => {
      if (stored) this.drawReplay(pen, arm.view.replay, scene.axes.length);
      if (ui.layers.has("arrows")) this.drawPolicy(pen, map, shading, [width / map.side, height / map.side]);
      for (const { role, point } of ui.lit) this.drawLit(pen, role, this.place(point));
    });
  }

  /** The symbol of each action, where the actions are numbered. */
  get glyphs() {
    const { layout } = this.app.run.scene;
    const { q, chances } = this.arm.board.playback.queue[0];
    return (q || chances ? actionsOf(layout, (q ?? chances).length) : layout).glyphs;
  }

  /** A symbol for the greedy action here and there. An actor's are larger where it is surer, or pushes harder. */
  drawPolicy(pen, map, shading, [cellWidth, cellHeight]) {
    const { side, action } = map;
    const { layout } = this.app.run.scene;
    const { glyphs } = this;
    const corner = (row, column) => [MARGIN.left + column * cellWidth, MARGIN.top + row * cellHeight];
    const symbolsOf = (cell) => glyphs
      ? [[glyphs[action[cell]], map.chances ? sureness(map, cell) : 0.8]]
      : layout.controls.slice(0, MOST_SYMBOLS).map((control, which) => {
        const amount = lean(control, action[cell * layout.controls.length + which]);
        return [control.glyphs[Number(amount > 0)], Math.abs(amount)];
      });
    pen.context.beginPath();
    if (glyphs) action.forEach((choice, cell) => {
      const [row, column] = [Math.floor(cell / side), cell % side];
      if (column && choice !== action[cell - 1]) pen.context.rect(...corner(row, column), 0.01, cellHeight);
      if (row && choice !== action[cell - side]) pen.context.rect(...corner(row, column), cellWidth, 0.01);
    });
    pen.finish(null, "#ffffffcc", 1.2);
    for (let row = GLYPH_EVERY / 2; row < side; row += GLYPH_EVERY) {
      for (let column = GLYPH_EVERY / 2; column < side; column += GLYPH_EVERY) {
        const [cell, [x, y]] = [row * side + column, corner(row + 0.5, column + 0.5)];
        symbolsOf(cell).forEach(([glyph, strength], which, { length }) => {
          pen.text(glyph, x + (which - (length - 1) / 2) * 11, y, { size: 7 + Math.round(10 * strength), weight: 700, colour: shading.ink(cell) });
        });
      }
    }
  }

  drawLit(pen, role, [x, y]) {
    pen.disc(x, y, 9, "#ffffff", pen.theme.trace, 2.5);
    pen.text(role, x, y, { size: 12, weight: 700, colour: pen.theme.ink });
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
