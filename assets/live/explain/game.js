// Human play: the keys, the timer of real-time environments, and the score against the agent's.

import { button, element, select, setText } from "../../common/dom.js";
import { count, number } from "../../common/format.js";
import { bindings, heldAction } from "./keys.js";

const PACES = { full: ["Normal speed", 1], half: ["Half speed", 0.5], turns: ["A step per key", 0] };

export class GamePane {
  offered = true;
  pace = 1;
  held = [];
  tapped = []; // a key that is let go between two steps still counts once

  constructor(app) {
    this.app = app;
    this.paces = select("Game speed", Object.fromEntries(Object.entries(PACES).map(([key, [label]]) => [key, label])), (key) => {
      this.pace = PACES[key][1];
      this.paces.blur();
      this.halt();
    });
    const done = button("Done", "Stop playing (Escape)", () => app.send({ kind: "game", on: false }), "rl-chip");
    this.keys = element("div", "rl-keys");
    this.scores = element("div", "rl-scores");
    this.note = element("p", "rl-note");
    const header = element("header", "", {}, element("h3", "", {}, "You are playing"), element("div", "rl-group", {}, this.paces, done));
    this.node = element("section", "rl-card rl-pane rl-game", {}, header, element("div", "rl-scroll", {}, this.keys, this.scores, this.note));
  }

  get timed() {
    return this.game.real_time && this.pace > 0;
  }

  /** Called with every frame, whichever tab is open. */
  follow() {
    const { game, scene, views, status } = this.app.run;
    if (!game || game.episodes !== this.game?.episodes || status.state === "error") this.halt();
    if (game !== this.game) this.awaited = false;
    this.game = game;
    this.bindings = game ? bindings(scene.layout, game, views.arms.find((view) => view.position !== undefined)?.position) : [];
  }

  /** Returns whether the key was one of the game's. */
  press(key, repeated) {
    const bound = this.bindings?.find((each) => each.key === key);
    if (bound) this.hold(bound, repeated);
    return Boolean(bound);
  }

  hold(binding, repeated) {
    if (!this.timed) this.move(binding.action);
    else if (!repeated) {
      this.letGo(binding);
      this.held.push(binding);
      this.tapped = [binding];
      this.timer ??= setInterval(() => this.tick(), 1000 / (this.app.run.scene.layout.play_rate * this.pace));
    }
  }

  release(key) {
    this.held = this.held.filter((other) => other.key !== key);
  }

  letGo({ action }) {
    this.held = this.held.filter((other) => String(other.action) !== String(action));
  }

  tick() {
    if (this.awaited) return; // a slow server slows the environment; it never queues moves
    this.move(heldAction(this.bindings, this.held.length ? this.held : this.tapped, this.game.moves));
    [this.tapped, this.awaited] = [[], true];
  }

  move(action) {
    this.app.send({ kind: "move", action });
  }

  halt() {
    clearInterval(this.timer);
    [this.timer, this.held, this.tapped] = [null, [], []];
  }

  update() {
    const { game, curves } = this.app.run;
    this.paces.hidden = !game.real_time;
    const listed = JSON.stringify(this.bindings);
    if (listed !== this.listed) this.keys.replaceChildren(...this.bindings.map((binding) => this.keyButton(binding)));
    this.listed = listed;

    const figure = (label, value, arm) => {
      const node = element("div", arm === undefined ? "" : "rl-opponent", { title: label }, element("span", "", {}, label), element("b", "", {}, value));
      node.style.setProperty("--arm", `var(--arm-${arm})`);
      return node;
    };
    const { last, best, mean } = game.scores ?? {};
    const agents = curves.map(({ title, figures }, arm) => {
      const earned = figures.greedy_return ?? figures.episode_return;
      return figure(curves.length > 1 ? title : "The agent", earned?.loops ? "loops" : (earned?.text ?? "…"), arm);
    });
    this.scores.replaceChildren(figure("So far", number(game.total)), figure("Your last", number(last)), figure("Your best", number(best)),
      ...(game.episodes > 1 ? [figure(`Mean of ${count(game.episodes)}`, number(mean))] : []), ...agents);
    const elsewhere = this.bindings.some(({ key }) => key && this.app.keyboard.keeps(document.activeElement, key));
    const start = elsewhere ? "Another control has the keyboard focus: click here to keep playing. " : this.timed && !this.timer ? "Press a key to start. " : "";
    setText(this.note, `${start}${game.teaches ? "Your moves update the table." : "Nothing learns from your moves."} The agent’s score is its greedy return.`);
  }

  /** A button takes its own action, whether or not that has a key. */
  keyButton(binding) {
    const { cap, name } = binding;
    const [onpointerdown, onpointerup] = [() => this.hold(binding), () => this.letGo(binding)];
    const byKeyboard = ({ detail }) => {
      if (detail) return;
      onpointerdown();
      onpointerup();
    };
    const node = button(cap ? element("kbd", "", {}, cap) : "", "", byKeyboard, "rl-button rl-key-button");
    if (name !== cap) node.append(name);
    return Object.assign(node, { onpointerdown, onpointerup, onpointerleave: onpointerup });
  }
}
