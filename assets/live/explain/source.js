// The source of the update that an arm is running.

import { element } from "../../common/dom.js";
import { ArmPane } from "./pane.js";

export class SourcePane extends ArmPane {
  constructor(app, index) {
    super(app, index, "rl-source", "The code that is running");
    this.body = this.node.appendChild(element("div", "rl-scroll", { tabIndex: 0, role: "group", "aria-label": "The code" }));
    app.enlarger.offer(this.node, { label: "The code" });
  }

  update() {
    if (!this.renewed()) return;
    this.body.replaceChildren(...this.arms[this.index].source.flatMap(({ path, line, pieces }) => {
      // Each line is a block of its own, so that a long one wraps under its indent.
      const lines = [element("div")];
      for (const [kind, text] of pieces) {
        text.split("\n").forEach((part, index) => {
          if (index) lines.push(element("div"));
          lines.at(-1).append(kind ? element("span", `rl-code-${kind}`, {}, part) : part);
        });
      }
      for (const each of lines) each.style.setProperty("--indent", `${each.textContent.search(/\S|$/) + 4}ch`);
      return [element("p", "rl-path", {}, `${path}, line ${line}`), element("div", "rl-code", {}, ...lines)];
    }));
  }
}
