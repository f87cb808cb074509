// An arm's latest update: what it learned from, and its equation with the real numbers.

import { button, element } from "../../common/dom.js";
import { count, number, signed } from "../../common/format.js";
import { actionNames, stateName } from "../names.js";
import { ROLES, maths } from "./equation.js";
import { ArmPane } from "./pane.js";

const DIGITS = 4;
const MOST_DIGITS = 12;
const rounded = (value, digits) => (Math.abs(value) < 10 ** digits ? Number(value.toFixed(12)).toPrecision(digits) : value.toFixed(0)); // as its operands are
const precise = (value, digits = DIGITS) => (Number.isFinite(value) ? String(Number(rounded(value, digits))).replaceAll("-", "−") : "–");
const vector = (values) => (values.length === 1 ? number(values[0], 2) : `(${values.map((value) => number(value, 2)).join(", ")})`);

/** The fewest digits at which these values do not all read the same. */
function digitsToTellApart(values) {
  let digits = DIGITS;
  while (digits < MOST_DIGITS && new Set(values.map((value) => precise(value, digits))).size === 1) digits++;
  return digits;
}

export class UpdatePane extends ArmPane {
  constructor(app, index) {
    super(app, index, "rl-update", "Latest update");
    this.experience = this.header.appendChild(element("div", "rl-experience"));
    this.body = this.node.appendChild(element("div", "rl-scroll", { tabIndex: 0, role: "group", "aria-label": "The update" }));
  }

  update() {
    const { updates, status, game } = this.app.run;
    const update = updates[this.index];
    const waiting = !update && (status.state === "playing" ? "Pause, or slow down, to read each update." : "No update yet. Press Step or Episode.");
    if (!this.renewed(update, waiting)) return;
    const focused = this.body.contains(document.activeElement) && document.activeElement !== this.body;
    this.fill(update, waiting, game);
    // The button that was pressed has just been replaced.
    if (focused) (this.body.querySelector("button") ?? this.body).focus();
  }

  fill(update, waiting, game) {
    this.experience.replaceChildren(...(update?.experience ? this.chips(update.experience) : []));
    if (waiting) return this.body.replaceChildren(element("p", "rl-empty", {}, waiting));
    const rows = update.lines.flatMap((line, index) => this.row(line, index === update.lines.length - 1, update.hidden));
    const notes = [
      update.age ? `Made ${count(update.age)} step${update.age > 1 ? "s" : ""} ago. The next update needs more rewards first.` : "",
      update.note,
      ...update.later.map(({ value }) => `Later updates in this step changed it to ${precise(value)}.`),
      game && update.experience?.next_action != null ? "Here a′ is the agent’s own choice, not yours." : "",
    ];
    this.node.style.setProperty("--rows", update.lines.length + Math.sign(update.alternatives.length));
    const note = element("p", "rl-note", {}, notes.filter(Boolean).join(" "));
    this.body.replaceChildren(element("div", "rl-lines", {}, ...rows), ...this.alternatives(update), note);
  }

  chips({ state, action, reward, next_state: next, next_action: nextAction, terminated }) {
    const { layout, axes } = this.app.run.scene;
    const place = (at) => (at === null ? null : Array.isArray(at) ? vector(at) : stateName(layout, at));
    const choice = (chosen, at) => (chosen === null ? null : Array.isArray(chosen) ? vector(chosen) : (actionNames(layout, at)?.[chosen] ?? `no. ${chosen + 1}`));
    const quantities = Array.isArray(state) ? `: ${axes.map(({ name }) => name).join(", ")}` : "";
    const parts = [
      ["s", place(state), `The state${quantities}`],
      ["a", choice(action, state), "The action taken"],
      ["r", reward === null ? null : signed(reward), "The reward"],
      ["s′", terminated ? "end" : place(next), `The next state${quantities}`],
      ["a′", choice(nextAction, next), "The next action"],
    ];
    return parts.filter(([, text]) => text !== null).map(([symbol, text, title]) => {
      return element("span", `rl-fact rl-fact-${ROLES[symbol] ?? "plain"}`, { title: `${title}: ${text}` }, maths(symbol), element("span", "", {}, text));
    });
  }

  row({ name, symbols, numbers, value }, isResult, hidden) {
    const working = element("div", "rl-working", {}, maths(symbols), ...(numbers ? [" ", maths(`= ${numbers}`, "rl-numbers")] : []));
    const reveal = () => this.app.send({ kind: "reveal" });
    const answer = isResult && hidden ? button("Reveal", "Show the result (Page Down while presenting)", reveal, "rl-chip rl-reveal") : element("b", "", {}, hidden && value === null ? "?" : precise(value));
    return [element("span", "rl-line-name", {}, name), working, element("span", `rl-answer rl-maths ${isResult ? "rl-result" : ""}`, {}, "= ", answer)];
  }

  alternatives({ alternatives, parted }) {
    if (!alternatives.length) return [];
    const digits = parted ? digitsToTellApart(alternatives.map(({ value }) => value)) : DIGITS;
    const targets = alternatives.map(({ name, symbols, numbers, value }) => {
      return element("span", "rl-alternative", { title: `${symbols} = ${numbers}` }, `${name} `, element("b", "rl-maths", {}, precise(value, digits)));
    });
    if (!this.arms[this.index].compares) return [element("div", "rl-alternatives", {}, element("span", "", {}, "Other targets:"), ...targets)];
    const search = () => this.app.until("parting");
    const find = this.app.run.game ? [] : [button(parted ? "Next" : "Find where they differ", "Run until the next step on which the targets clearly differ", search, "rl-chip")];
    return [element("div", `rl-alternatives ${parted ? "rl-differing" : ""}`, {}, element("span", "", {}, parted ? "The targets differ here:" : "Same target:"), ...targets, ...find)];
  }
}
