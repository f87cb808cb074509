// The actions of the current state: their probabilities, or their values as bars, advantages or distributions.

import { Surface, element, setText } from "../../common/dom.js";
import { number, percent, signed, ticks } from "../../common/format.js";
import { Graphics } from "../../common/graphics.js";
import { bestAction } from "../painters/playing.js";

const NUMBER_WIDTH = 42;
const MOST_ROWS = 16;
const MOST_COMPACT_ROWS = 5;

/** Of very many actions, only the best few, best first. */
function bestFew(moment, names) {
  const preferences = moment.q ?? moment.probabilities;
  if (names.length <= MOST_ROWS) return { moment, names };
  const kept = [...preferences.keys()].sort((one, other) => preferences[other] - preferences[one]).slice(0, MOST_ROWS / 2);
  const pick = (all) => all && kept.flatMap((action) => [...all.subarray((action * all.length) / names.length, ((action + 1) * all.length) / names.length)]);
  const parts = Object.fromEntries(["q", "probabilities", "advantage", "distribution", "mask"].map((name) => [name, pick(moment[name])]));
  return { moment: { ...moment, ...parts }, names: kept.map((action) => names[action]), note: `best ${kept.length} of ${names.length}` };
}

/** Follows a range at once when it grows and slowly when it shrinks, so that the axis does not jitter. */
class SteadyRange {
  follow(values) {
    const finite = values.filter(Number.isFinite);
    const [low, high] = [Math.min(...finite), Math.max(...finite)];
    if (!Number.isFinite(low + high)) return [0, 1];
    this.low = Math.min(low, this.low + 0.01 * (low - this.low) || low);
    this.high = Math.max(high, this.high + 0.01 * (high - this.high) || high);
    return [this.low, this.high > this.low ? this.high : this.low + 1];
  }
}

export class ActionValuesCard {
  constructor(app) {
    this.app = app;
    this.title = element("h3");
    this.note = element("span", "rl-note");
    this.surface = new Surface("The actions of the current state", () => app.set({}));
    this.node = element("section", "rl-card rl-values", {}, element("header", "", {}, this.title, this.note), this.surface.node);
    app.enlarger.offer(this.node, this.surface);
  }

  update(arm) {
    if (this.scene !== this.app.run.scene) this.ranges = { q: new SteadyRange(), advantage: new SteadyRange() };
    [this.arm, this.scene] = [arm, this.app.run.scene];
    this.ofTable = Boolean(this.app.run.parts || arm.view.actor);
    const moment = this.ofTable ? this.momentOf(arm) : !arm.view.v && arm.envView.playback.queue[0];
    this.node.hidden = !(moment?.q || moment?.probabilities) || (arm.view.actor && this.scene.layout.kind === "bars");
    if (moment) setText(this.title, moment.probabilities ? "Action probabilities" : moment.distribution ? "Return distributions" : "Action values");
    // A few plain bars need only their rows, and leave the rest to a chart.
    const rows = (moment?.q ?? moment?.probabilities)?.length;
    this.node.classList.toggle("rl-compact", rows <= MOST_COMPACT_ROWS && !moment.distribution && !moment.advantage);
    this.node.style.setProperty("--rows", rows);
  }

  /** On a grid, the state under the pointer or the agent. */
  momentOf({ view: { q, v, policy, actor }, focus }) {
    const { parts } = this.app.run;
    const state = this.app.run.scene.layout.blind ? 0 : (this.app.ui.hover?.state ?? focus);
    const slice = (all) => all?.subarray((state * all.length) / v.length, ((state + 1) * all.length) / v.length);
    if (actor) return { probabilities: slice(policy), stateValue: v[state] };
    return { q: slice(q), advantage: slice(parts.advantage), distribution: slice(parts.distribution), stateValue: parts.state_value?.[state], atoms: parts.atoms };
  }

  animate() {
    const context = !this.node.hidden && this.arm && this.surface.begin();
    const whole = context && (this.ofTable ? this.momentOf(this.arm) : this.arm.envView.moment);
    if (!whole?.q && !whole?.probabilities) return;
    const gfx = new Graphics(context, this.app.theme);
    const { moment, names, note } = bestFew(whole, (whole.binned ?? this.app.run.scene.layout).actions);
    const preferences = moment.q ?? moment.probabilities;
    const { height } = this.surface;
    const split = moment.advantage ? height * (moment.distribution ? 0.58 : 0.5) : height;
    const illegal = names.map((_, action) => (moment.mask ? !moment.mask[action] : preferences[action] === -Infinity));
    const frame = { names, illegal, best: bestAction(preferences) };
    setText(this.note, note ?? (Number.isFinite(moment.stateValue) ? `V(s) = ${number(moment.stateValue)}` : ""));
    this.surface.label = this.title.textContent;
    this.surface.describe(names.map((name, action) => `${name} ${illegal[action] ? "illegal" : (moment.q ? number : percent)(preferences[action])}`).join(", "));
    if (moment.probabilities) this.drawBars(gfx, 0, height, frame, moment.probabilities, [0, 1], "π(a | s)", percent);
    else if (moment.distribution) this.drawDistributions(gfx, 0, split, frame, moment);
    else this.drawBars(gfx, 0, split, frame, moment.q, this.ranges.q.follow([0, ...moment.q]), "Q(s, a)", number);
    if (moment.advantage) {
      const range = this.ranges.advantage.follow([...moment.advantage].flatMap((value) => [value, -value]));
      this.drawBars(gfx, split, height, frame, moment.advantage, range, "advantage: Q(s, a) − V(s)", signed);
    }
  }

  /** Rows with names, numbers and an axis. `drawRow(action, x, y, pitch, colour)` fills in each. */
  drawRows(gfx, top, bottom, { names, illegal, best }, values, [low, high], label, format, drawRow, tallest) {
    const { theme } = gfx;
    const nameWidth = Math.min(Math.max(...names.map((name) => gfx.measure(name, { size: 13, weight: 700 }))), this.surface.width * 0.45);
    const [left, right] = [nameWidth + 10, this.surface.width - NUMBER_WIDTH - 6];
    const pitch = Math.min((bottom - top - 32) / names.length, tallest);
    const first = top + (bottom - top - 32 - pitch * names.length) / 2;
    const axis = first + pitch * names.length;
    const x = (value) => left + ((value - low) / (high - low)) * (right - left);
    for (const tick of ticks(low, high, (right - left) / 55)) {
      gfx.line([[x(tick), first], [x(tick), axis]], tick ? theme.line : theme.wall);
      gfx.text(number(tick), x(tick), axis + 8, { size: 11 });
    }
    gfx.text(label, this.surface.width / 2, axis + 22, { size: 11.5 });
    names.forEach((name, action) => {
      const y = first + pitch * (action + 0.5);
      const style = { size: Math.min(13, pitch), weight: action === best ? 700 : 400, colour: illegal[action] ? theme.muted : theme.text };
      gfx.text(name, 0, y, { ...style, align: "left", fit: nameWidth });
      gfx.text(illegal[action] ? "illegal" : format(values[action]), this.surface.width, y, { ...style, align: "right", fit: NUMBER_WIDTH });
      if (!illegal[action]) drawRow(action, x, y, pitch, action === best ? theme.arms[0] : theme.wall);
    });
  }

  drawBars(gfx, top, bottom, frame, values, range, label, format) {
    const drawRow = (action, x, y, pitch, colour) => {
      const [from, to] = [x(0), x(values[action])];
      gfx.box(Math.min(from, to), y - pitch * 0.3, Math.max(Math.abs(to - from), 1), pitch * 0.6, colour, 2);
    };
    this.drawRows(gfx, top, bottom, frame, values, range, label, format, drawRow, 48);
  }

  drawDistributions(gfx, top, bottom, frame, { q, distribution, atoms }) {
    const highest = Math.max(...distribution);
    const drawRow = (action, x, y, pitch, colour) => {
      const [base, width] = [y + pitch * 0.45, x(atoms[1]) - x(atoms[0])];
      gfx.context.fillStyle = colour;
      atoms.forEach((atom, index) => {
        const height = (distribution[action * atoms.length + index] / highest) * pitch * 0.88;
        gfx.context.fillRect(x(atom) - width / 2, base - height, width * 0.85, height + 0.5);
      });
      gfx.line([[x(q[action]), base], [x(q[action]), base - pitch * 0.88]], gfx.theme.text, 1.2, [2, 3]);
    };
    this.drawRows(gfx, top, bottom, frame, q, [atoms[0], atoms.at(-1)], "return (dotted: its mean, Q)", number, drawRow, 110);
  }
}
