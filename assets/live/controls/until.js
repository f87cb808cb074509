// The menu that runs until something happens. The engine says which of these can.

import { button, element, icon } from "../../common/dom.js";

const EVENTS = {
  fall: ["the next fall", "The agent falls into the cliff, a trap or a hole, or the pole falls over"],
  reward: ["the next reward", "A reward above zero, or reaching the goal"],
  exploration: ["the next exploratory move", "An action that is not greedy"],
  parting: ["Q-learning and SARSA disagree", "The next step on which their targets clearly differ"],
};

export class UntilMenu {
  constructor(app) {
    this.app = app;
    const run = (...what) => {
      this.close();
      app.until(...what);
    };
    this.items = Object.entries(EVENTS).map(([event, [label, title]]) => [event, button(label, title, () => run(event))]);
    this.episode = element("input", "rl-number", { type: "number", min: 1, max: 1e12, required: true, "aria-label": "Episode to run until" });
    const onsubmit = (event) => {
      event.preventDefault();
      run("episode", this.episode.valueAsNumber);
    };
    const form = element("form", "", { onsubmit }, "episode", this.episode, element("button", "rl-chip", {}, "Go"));
    this.list = element("div", "rl-menu", { hidden: true }, element("span", "rl-note", {}, "Run until…"), ...this.items.map(([, node]) => node), form);
    this.button = button("Until", "Run until something happens to the first algorithm", () => this.show(this.list.hidden));
    this.button.append(icon("menu"));
    this.button.ariaExpanded = false;
    this.node = element("div", "rl-until", { onkeydown: (event) => this.press(event) }, this.button, this.list);
    this.node.addEventListener("focusout", ({ relatedTarget }) => relatedTarget && !this.node.contains(relatedTarget) && this.show(false));
    addEventListener("pointerdown", ({ target }) => this.node.contains(target) || this.show(false), { signal: app.closing.signal });
  }

  press(event) {
    if (event.key === "Escape") this.close();
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move || event.target === this.episode) return;
    event.preventDefault();
    this.show(true);
    const stops = [this.button, ...this.list.querySelectorAll("button:not([hidden]), input")];
    stops.at((stops.indexOf(event.target) + move) % stops.length).focus();
  }

  close() {
    this.button.focus();
    this.show(false);
  }

  show(open) {
    [this.list.hidden, this.button.ariaExpanded] = [!open, open];
    const episode = open && this.app.run.views.arms.find(({ counters }) => counters.episode >= 0).counters.episode;
    if (open && !(this.episode.valueAsNumber > episode)) this.episode.value = Math.ceil((episode + 1) / 10) * 10;
  }

  update(usable) {
    const events = this.app.run.scene?.events ?? [];
    [this.node.hidden, this.button.disabled] = [!events.length, !usable];
    for (const [event, node] of this.items) node.hidden = !events.includes(event);
  }
}
