// Gives one chart the whole view. It stays where it is in the page, so it goes on updating and keeps the focus.

import { button, element, icon } from "../../common/dom.js";

export class Enlarger {
  card = null;
  offered = new Map(); // from a card to its button and its surface

  constructor(app) {
    this.app = app;
  }

  /** Adds the button to a card. */
  offer(card, surface) {
    const toggle = button("", "", () => this.show(card === this.card ? null : card), "rl-button rl-enlarge");
    this.offered.set(card, { toggle: card.appendChild(toggle), surface });
  }

  show(card) {
    this.card?.classList.remove("rl-enlarged");
    card?.classList.add("rl-enlarged");
    this.app.body.classList.toggle("rl-covered", Boolean(card));
    (card ?? this.card).scrollIntoView({ block: "nearest" });
    this.card = card;
    this.app.set({});
  }

  /** Returns whether a chart was large. */
  putBack() {
    if (!this.card) return false;
    this.show(null);
    return true;
  }

  update() {
    if (this.card && !this.card.offsetParent) this.putBack(); // another algorithm has no such chart
    for (const [card, { toggle, surface }] of this.offered) {
      const large = card === this.card;
      const label = `${large ? "Shrink" : "Enlarge"}: ${surface.label}`;
      if (toggle.ariaLabel === label) continue;
      Object.assign(toggle, { ariaLabel: label, title: large ? "Shrink (Escape)" : "Enlarge" });
      toggle.replaceChildren(icon(large ? "shrink" : "enlarge"), element("span", "", {}, "Shrink"));
    }
  }
}
