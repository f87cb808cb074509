// The value function and the policy over two state variables, with the replay buffer and the agent on top.

import { Key, Surface, element, select } from "../../common/dom.js";
import { number, ticks } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";
import { normalised } from "../painters/playing.js";
import { HeldInputs } from "./held_inputs.js";
import { shadingOf, confidence } from "./shading.js";

const MARGIN = { left: 34, right: 2, top: 2, bottom: 16 };
const BUTTON_WIDTH = 24; // in the corner, where a label would go
const GLYPH_EVERY = 4;
const MOST_SYMBOLS = 3;
const MOST_NAMED = 6;

export class StateMapCard {
  constructor(app) {
    this.app = app;
    this.surface = new Surface("A map of the states", () => app.set({}));
    this.header = element("header", "rl-axes", { title: "The two state variables on the map." });
    this.marker = element("i", "rl-marker");
    this.surface.node.append(this.marker);
    this.key = new Key();
    this.held = new HeldInputs(app);
    this.node = element("section", "rl-card rl-map", {}, this.header, this.key.node, this.surface.node, this.held.node);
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
    this.held.offer(axes);
  }

  update(arm) {
    const { run: { map, scene }, ui, theme } = this.app;
    this.arm = arm;
    this.node.hidden = !map;
    if (!map) return;
    const names = String(scene.axes.map(({ name }) => name));
    if (this.names !== names) this.offer(scene.axes);
    if (this.names !== names || String(map.axes) !== this.chosen) map.axes.forEach((axis, which) => (this.menus[which].value = axis));
    if (map !== this.map || this.names !== names) this.held.update(map);
    [this.map, this.names, this.chosen] = [map, names, String(map.axes)];
    const stored = ui.layers.has("replay") && arm.view.replay?.held;
    this.key.show([
      ["now", theme.arms[0], "dot"],
      ...(stored ? [["stored", theme.muted, "dot"], ["sampled", theme.trace, "ring"]] : []),
      ...(ui.layers.has("arrows") && this.glyphs ? [["action changes", "#ffffff", "edge"]] : []),
      ...(ui.layers.has("arrows") ? this.glyphKey : []),
      ...(map.unmasked ? [["action masks are not applied here", "transparent", "none"]] : []),
      ...(map.masked ? [["action mask of the nearest visited state", "transparent", "none"]] : []),
    ]);
    const context = this.surface.begin();
    if (!context) return;

    const gfx = new Graphics(context, theme);
    const shading = shadingOf(map, scene.layout, ui.colouring);
    const { left, top } = MARGIN;
    const [width, height] = [this.surface.width - left - MARGIN.right, this.surface.height - top - MARGIN.bottom];
    const [across, upward] = map.axes.map((axis) => ({ name: scene.axes[axis].name, low: map.ranges[axis][0], high: map.ranges[axis][1] }));
    const x = (value) => left + ((value - across.low) / (across.high - across.low)) * width;
    const y = (value) => top + ((upward.high - value) / (upward.high - upward.low)) * height;
    this.place = (point) => [x(point[map.axes[0]]), y(point[map.axes[1]])];
    const { name, stops, swatches } = shading.legend;
    const colours = swatches ? "the most probable action" : stops.length ? `${name}, from ${number(stops[0])} to ${number(stops.at(-1))}` : name;
    this.surface.describe(`${across.name} across and ${upward.name} upwards, coloured by ${colours}`);

    gfx.pixels(left, top, map.side, map.side, [width / map.side, height / map.side], shading.colour);
    for (const tick of ticks(across.low, across.high, width / 60)) {
      if (x(tick) < left + width - BUTTON_WIDTH) gfx.text(number(tick), x(tick), top + height + 9, { size: 11 });
    }
    for (const tick of ticks(upward.low, upward.high, height / 45)) {
      gfx.text(number(tick), left - 4, Math.max(y(tick), 6), { size: 11, align: "right" });
    }
    gfx.clipped(left, top, width, height, () => {
      if (stored) this.drawReplay(gfx, arm.view.replay, scene.axes.length);
      if (ui.layers.has("arrows")) this.drawPolicy(gfx, map, shading, [width / map.side, height / map.side]);
      for (const { role, point } of ui.highlighted) this.drawHighlight(gfx, role, this.place(point));
    });
  }

  /** The symbol of each action, where the actions are numbered. */
  get glyphs() {
    return (this.arm.envView.playback.queue[0].binned ?? this.app.run.scene.layout).glyphs;
  }

  /** What the symbols stand for, where a few actions have names and their symbols are only initials or numbers. */
  get glyphKey() {
    const { actions = [], glyphs } = this.app.run.scene.layout;
    const named = actions.map((name, at) => [name, glyphs[at]]).filter(([name, glyph]) => /^\p{L}/u.test(glyph) && !name.startsWith("action "));
    return named.length > MOST_NAMED ? [] : named.map(([name, glyph]) => [`${glyph}: ${name}`, "transparent", "none"]);
  }

  /** A symbol for the greedy action here and there. An actor's are larger for a higher probability or a larger action. */
  drawPolicy(gfx, map, shading, [cellWidth, cellHeight]) {
    const { side, action } = map;
    const { layout } = this.app.run.scene;
    const { glyphs } = this;
    const corner = (row, column) => [MARGIN.left + column * cellWidth, MARGIN.top + row * cellHeight];
    const symbolsOf = (cell) => glyphs
      ? [[glyphs[action[cell]], map.chances ? confidence(map, cell) : 0.8]]
      : layout.controls.slice(0, MOST_SYMBOLS).map((control, which) => {
        const amount = normalised(control, action[cell * layout.controls.length + which]);
        return [control.glyphs[Number(amount > 0)], Math.abs(amount)];
      });
    gfx.context.beginPath();
    if (glyphs) action.forEach((choice, cell) => {
      const [row, column] = [Math.floor(cell / side), cell % side];
      if (column && choice !== action[cell - 1]) gfx.context.rect(...corner(row, column), 0.01, cellHeight);
      if (row && choice !== action[cell - side]) gfx.context.rect(...corner(row, column), cellWidth, 0.01);
    });
    gfx.finish(null, "#ffffffcc", 1.2);
    for (let row = GLYPH_EVERY / 2; row < side; row += GLYPH_EVERY) {
      for (let column = GLYPH_EVERY / 2; column < side; column += GLYPH_EVERY) {
        const [cell, [x, y]] = [row * side + column, corner(row + 0.5, column + 0.5)];
        symbolsOf(cell).forEach(([glyph, strength], which, { length }) => {
          gfx.text(glyph, x + (which - (length - 1) / 2) * 11, y, { size: 7 + Math.round(10 * strength), weight: 700, colour: shading.ink(cell) });
        });
      }
    }
  }

  drawHighlight(gfx, role, [x, y]) {
    gfx.disc(x, y, 9, "#ffffff", gfx.theme.trace, 2.5);
    gfx.text(role, x, y, { size: 12, weight: 700, colour: gfx.theme.ink });
  }

  drawReplay(gfx, { held, batch, held_priority: priorities }, dimensions) {
    const highest = priorities && Math.max(...priorities);
    const each = (points, draw) => {
      for (let at = 0; at < points.length; at += dimensions) draw(this.place(points.subarray(at, at + dimensions)), at / dimensions);
    };
    each(held, (place, index) => gfx.disc(...place, priorities ? 0.8 + (3.2 * priorities[index]) / highest : 1.4, "#151b2988"));
    each(batch, (place) => gfx.disc(...place, 2.6, null, gfx.theme.trace, 1.3));
  }

  animate() {
    const point = this.arm?.envView.moment?.point;
    if (this.node.hidden || !point || !this.place) return;
    const [x, y] = this.place(point);
    this.marker.style.translate = `${x}px ${y}px`;
  }
}
