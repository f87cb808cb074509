// The legend of a colour scale.

import { Key, element, setText } from "./dom.js";
import { number } from "./format.js";
import { GRADIENT } from "./theme.js";

const BY_RANK = "The colour scale follows the quantiles of the values, so that one outlier does not hide the other differences.";

export class Legend {
  constructor() {
    this.name = element("span");
    this.labels = Array.from({ length: 5 }, () => element("span"));
    this.bar = element("div", "rl-gradient");
    this.scale = element("div", "", {}, this.bar, element("div", "rl-stops", {}, ...this.labels));
    this.key = new Key();
    this.node = element("div", "rl-legend", {}, this.name, this.scale, this.key.node);
  }

  /** A scale with nine `stops`, or with `swatches` a colour for each name. */
  update({ name, stops = [], gradient = GRADIENT, swatches }) {
    setText(this.name, name);
    [this.scale.hidden, this.key.node.hidden] = [Boolean(swatches), !swatches];
    this.node.title = gradient === GRADIENT && !swatches ? BY_RANK : "";
    if (gradient !== this.gradient) this.bar.style.background = this.gradient = gradient;
    const texts = stops.length ? this.labels.map((_, index) => number(stops[index * 2])) : ["low", "", "", "", "high"];
    const repeated = (index) => index > 0 && index < 4 && (texts[index] === texts[index - 1] || texts[index] === texts[4]);
    this.labels.forEach((label, index) => setText(label, repeated(index) ? "" : texts[index]));
    if (swatches) this.key.show(swatches.map((swatch) => [...swatch, "area"]));
  }
}
