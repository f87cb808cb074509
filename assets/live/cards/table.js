// The value table as numbers. Only the visible rows exist, so ten thousand states scroll as easily as ten.

import { element, setText } from "../../common/dom.js";
import { count, number, percent } from "../../common/format.js";
import { stateName } from "../names.js";

const ROW_HEIGHT = 24;
const ROWS_IN_SIGHT = 48;
const MOST_COLUMNS = 30; // of actions. With more, one column names the best

function bestNames({ actions }, view, state) {
  const [best, policy] = [view.best, view.policy].map((each) => each?.subarray(state * actions.length, (state + 1) * actions.length));
  const weights = best?.includes(1) || !view.known[state] ? (best ?? policy) : policy; // none is best where all tie, or there is only one
  const most = Math.max(...weights);
  return actions.filter((_, action) => most && weights[action] === most).join(", ") || "–";
}

export class Table {
  /** `pick(state)` is called for a row that is clicked, or chosen with the arrow keys and Enter. */
  constructor(pick) {
    this.pick = pick;
    this.chosen = 0;
    this.head = element("div", "rl-row rl-head", { role: "row" });
    const onclick = ({ currentTarget }) => pick(Number(currentTarget.dataset.state));
    this.rows = Array.from({ length: ROWS_IN_SIGHT }, () => element("div", "rl-row", { role: "row", onclick }));
    this.window = element("div", "", {}, ...this.rows);
    this.body = element("div", "rl-table-body", {}, this.window);
    const properties = { role: "table", "aria-label": "Values", tabIndex: 0, onscroll: () => this.draw(), onkeydown: (event) => this.press(event) };
    this.node = element("div", "rl-table", properties, this.head, this.body);
  }

  show(scene) {
    this.scene = scene;
    const { layout, view, live } = scene;
    this.brief = Boolean(view.q || view.actor) && layout.actions.length > MOST_COLUMNS;
    const actions = this.brief ? ["Best action"] : view.q || view.actor ? layout.actions : [];
    const headings = [layout.labels ? "State" : "Row, column", ...actions, "V", ...(view.visits ? ["Visits"] : [])];
    if (this.headings !== headings.join()) {
      this.headings = headings.join();
      this.node.style.setProperty("--columns", headings.length - 1);
      this.node.style.setProperty("--first", layout.labels?.[0].length > 14 ? "15em" : "7em");
      this.head.replaceChildren(...headings.map((text) => element("span", "", { role: "columnheader" }, text)));
      for (const row of this.rows) row.replaceChildren(...headings.map(() => element("span", "", { role: "cell" })));
    }
    this.states = [...view.v.keys()].filter((state) => !live || live[state]);
    this.body.style.height = `${this.states.length * ROW_HEIGHT}px`;
    this.draw();
  }

  press(event) {
    if (event.key === "Enter") this.pick(this.states[this.chosen]);
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const { node } = this;
    const inSight = Math.floor(node.clientHeight / ROW_HEIGHT) - 1;
    const first = Math.round(node.scrollTop / ROW_HEIGHT);
    const from = Math.min(Math.max(this.chosen, first), first + inSight - 1); // Page Down may have left it behind
    this.chosen = Math.min(Math.max(from + move, 0), this.states.length - 1);
    node.scrollTop = Math.min(Math.max(first, this.chosen + 1 - inSight), this.chosen) * ROW_HEIGHT;
    this.draw();
  }

  draw() {
    const { layout, view, scale } = this.scene;
    const first = Math.floor(this.node.scrollTop / ROW_HEIGHT);
    const n = (view.q || view.actor) && !this.brief ? layout.actions.length : 0;
    this.window.style.transform = `translateY(${first * ROW_HEIGHT}px)`;
    this.rows.forEach((row, index) => {
      const state = this.states[first + index];
      row.hidden = state === undefined;
      if (row.hidden) return;
      row.dataset.state = state;
      row.classList.toggle("rl-here", state === view.position);
      row.classList.toggle("rl-chosen", first + index === this.chosen);
      const values = [...((view.q ?? view.policy)?.subarray(state * n, (state + 1) * n) ?? []), view.v[state]];
      setText(row.firstChild, stateName(layout, state));
      if (this.brief) setText(row.children[1], bestNames(layout, view, state));
      values.forEach((value, column) => {
        const cell = row.children[column + 1 + this.brief];
        const coloured = view.known[state] && Number.isFinite(value) && (this.brief || column < n === Boolean(view.q));
        setText(cell, column < n && !view.q ? percent(value) : value === -Infinity ? "illegal" : number(value, 4));
        Object.assign(cell.style, {
          background: coloured ? scale.colour(value) : "",
          color: coloured ? scale.ink(value) : "",
          fontWeight: column < n && (view.q ? view.best[state * n + column] : value === Math.max(...values.slice(0, n))) ? 700 : "",
        });
      });
      if (view.visits) setText(row.lastChild, count(view.visits[state]));
    });
  }
}
