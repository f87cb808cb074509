// The tabs at the bottom of the page: the curves, or one of the panels that explain the run.

import { button, element, setAttribute, setText } from "../../common/dom.js";
import { ARROWS } from "../../common/nearest.js";
import { DiagnosisPane } from "./diagnosis.js";
import { SourcePane } from "./source.js";
import { StateHistoryPane } from "./state_history.js";
import { UpdatePane } from "./update.js";

export class Dock {
  wanted = "curves";

  constructor(app, curves, game) {
    this.app = app;
    const pair = (Pane) => [0, 1].map((index) => new Pane(app, index));
    this.updates = pair(UpdatePane);
    const tab = (label, title, panes, offered = () => true) => ({ label, title, panes, offered });
    this.tabs = {
      curves: tab("Curves", "The learning curves", []),
      update: tab("Update", "The latest update, with its actual numbers", this.updates),
      source: tab("Source", "The code of the update that is running", pair(SourcePane), (run) => run.scene.arms.some((arm) => arm.source.length)),
      diagnosis: tab("Diagnosis", "What is going on in this run, and what to try", [new DiagnosisPane(app)]),
      cell: tab("State", "The values of the state that you clicked, over time", pair(StateHistoryPane), (run) => run.cell),
      game: tab("You", "Your keys and your score", [game, this.updates[0]], (run) => run.game),
    };
    for (const [name, each] of Object.entries(this.tabs)) {
      each.node = button(each.label, each.title, () => this.choose(name), "rl-tab");
      each.node.role = "tab";
    }
    this.badge = this.tabs.diagnosis.node.appendChild(element("span", "rl-badge", { "aria-hidden": true }));
    const guess = () => app.send({ kind: "guess", on: !app.run.status.guessing });
    this.guess = button("Hide result", "Hide each update's result, here and in the environment, until the class has guessed it (H)", guess, "rl-chip");
    const list = element("div", "rl-tabs", { role: "tablist", "aria-label": "Panels", onkeydown: (event) => this.press(event) }, ...Object.values(this.tabs).map(({ node }) => node));
    this.panes = [...new Set([game, ...Object.values(this.tabs).flatMap(({ panes }) => panes)])];
    this.node = element("div", "rl-dock", {}, element("div", "rl-rail", {}, list, this.guess), ...this.panes.map(({ node }) => node), curves.node);
  }

  press(event) {
    const [right, down] = ARROWS[event.key] ?? [];
    if (right === undefined) return;
    event.preventDefault();
    const nodes = Object.values(this.tabs).map(({ node }) => node).filter(({ hidden }) => !hidden);
    const next = nodes.at((nodes.indexOf(event.target) + right + down) % nodes.length);
    next.focus();
    next.click();
  }

  choose(name) {
    this.pinned = name === "curves";
    this.open(name);
  }

  open(name) {
    this.wanted = name;
    this.app.enlarger.putBack();
    this.app.set({});
  }

  /** Play opens the curves and Pause opens the update, unless the user has chosen a tab or enlarged a chart. */
  suggest(name) {
    if (!this.pinned && !this.app.enlarger.card && (this.shown === "curves" || this.shown === "update")) this.open(name);
  }

  /** This arm's update, while the Update tab shows it. */
  shownUpdate(arm) {
    return (this.visible?.includes(this.updates[0]) && this.app.run.updates[arm]) || undefined;
  }

  update() {
    const { run } = this.app;
    this.shown = this.tabs[this.wanted].offered(run) ? this.wanted : "curves";
    for (const [name, { node, offered }] of Object.entries(this.tabs)) {
      node.hidden = !offered(run);
      setAttribute(node, "aria-selected", name === this.shown);
    }
    const idle = this.shown === "game" && !run.game.teaches && this.updates[0];
    this.visible = this.tabs[this.shown].panes.filter((pane) => pane.offered && pane !== idle);
    for (const pane of this.panes) pane.node.hidden = !this.visible.includes(pane);
    for (const pane of this.visible) pane.update();
    const wide = this.visible.length > 1 || this.shown === "source" || this.shown === "diagnosis";
    // A network's update has more lines. The dock keeps its height while the run plays and there is none.
    const told = run.updates.filter(Boolean);
    if (told.length) this.long = told.some(({ lines, experience }) => lines.length > 4 || Array.isArray(experience?.state));
    const { body } = this.app;
    setAttribute(body, "data-tab", this.shown);
    setAttribute(body, "data-curves", wide ? "none" : this.visible.length ? "one" : "all");
    body.classList.toggle("rl-long", this.shown === "source" || (this.shown === "update" && Boolean(this.long)));

    const worthReading = (run.findings ?? []).filter(({ kind }) => kind !== "progress");
    this.badge.hidden = !worthReading.length;
    this.badge.classList.toggle("rl-problem", worthReading.some(({ kind }) => kind === "problem"));
    setText(this.badge, String(worthReading.length));
    this.guess.hidden = !run.status.guessing && !this.app.presenter.on && !this.visible.includes(this.updates[0]);
    setAttribute(this.guess, "aria-pressed", Boolean(run.status.guessing));
  }
}
