// Under the map: where the inputs that are not on its axes are held, with a slider for each.

import { button, element, setAttribute, setText } from "../../common/dom.js";
import { number } from "../../common/format.js";

const SLIDER_STEPS = 200;
const TYPICAL = "Of the states that the agent has lately visited, the one nearest to their median.";

export class HeldInputs {
  constructor(app) {
    this.app = app;
    this.caption = element("span", "", { title: TYPICAL });
    this.restore = button("Back to typical", TYPICAL, () => app.send({ kind: "hold", axis: null }), "rl-chip");
    this.list = element("div", "rl-held-list");
    this.node = element("div", "rl-held", { role: "group", "aria-label": "Other inputs" }, element("div", "rl-held-caption", {}, this.caption, this.restore), this.list);
  }

  /** One row for each axis, of which those on the map are hidden. */
  offer(axes) {
    this.rows = axes.map(({ name }, axis) => {
      const oninput = ({ target }) => this.app.send({ kind: "hold", axis, value: target.valueAsNumber });
      const slider = element("input", "", { type: "range", "aria-label": `Hold ${name} at`, oninput });
      const value = element("span", "rl-held-value");
      return { slider, value, node: element("label", "", { title: name }, element("span", "", {}, name), slider, value) };
    });
    this.list.replaceChildren(...this.rows.map((row) => row.node));
  }

  update({ axes, held, ranges, by_hand: byHand }) {
    this.node.hidden = this.rows.length <= axes.length;
    const allByHand = byHand.length + axes.length === this.rows.length;
    setText(this.caption, !byHand.length ? "Other inputs: held at a typical visited state" : allByHand ? "Other inputs: set by you" : "Bold: set by you. Rest: typical");
    this.restore.hidden = !byHand.length;
    this.rows.forEach(({ node, slider, value }, axis) => {
      node.hidden = axes.includes(axis);
      node.classList.toggle("rl-by-hand", byHand.includes(axis));
      setText(value, number(held[axis], 2));
      setAttribute(slider, "aria-valuetext", value.textContent);
      // An answer may be of an earlier position, and must not pull the slider from under the pointer or the keys.
      if (slider.matches(":active") || (byHand.includes(axis) && slider === document.activeElement)) return;
      const [min, max] = ranges[axis];
      Object.assign(slider, { min, max, step: (max - min) / SLIDER_STEPS, value: held[axis] });
    });
  }
}
