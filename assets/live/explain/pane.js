// A card about one arm. Where there are more arms than cards, its title is a menu.

import { element, select, setText } from "../../common/dom.js";

export class ArmPane {
  constructor(app, index, className, heading) {
    Object.assign(this, { app, slot: index, index, heading });
    this.title = element("h3");
    this.menu = select("Algorithm", {}, (arm) => {
      this.index = Number(arm);
      app.set({});
    });
    this.header = element("header", "", {}, element("div", "rl-pane-title", {}, this.title, this.menu));
    this.node = element("section", `rl-card rl-pane ${className}`, {}, this.header);
  }

  get offered() {
    return this.slot < this.app.run.scene.arms.length;
  }

  /** Names the arm, and says whether anything in `inputs` is new. */
  renewed(...inputs) {
    const { arms } = this.app.run.scene;
    if (this.arms !== arms) {
      this.arms = arms;
      if (arms.length <= 2 || this.index >= arms.length) this.index = this.slot;
      this.menu.replaceChildren(...arms.map(({ title }, index) => new Option(title, index, false, index === this.index)));
      [this.menu.hidden, this.title.hidden] = [arms.length <= 2, arms.length > 2];
    }
    setText(this.title, arms.length > 1 ? arms[this.index].title : this.heading);
    this.node.style.setProperty("--arm", `var(--arm-${this.index})`);
    const [before, now] = [this.inputs, [this.index, arms, ...inputs]];
    this.inputs = now;
    return !before || now.some((input, at) => input !== before[at]);
  }
}
