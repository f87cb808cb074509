// The Diagnosis tab: the engine's findings about the run.

import { element } from "../../common/dom.js";

const KINDS = { problem: "Problem", suspicion: "Possible cause", explanation: "Why", progress: "Progress" };

export class DiagnosisPane {
  offered = true;

  constructor(app) {
    this.app = app;
    this.list = element("div", "rl-scroll rl-findings", { tabIndex: 0, role: "group", "aria-label": "Findings" });
    this.node = element("section", "rl-card rl-pane rl-diagnosis", { "aria-label": "Diagnosis" }, this.list);
  }

  update() {
    const { findings, scene } = this.app.run;
    if (findings === this.findings) return;
    this.findings = findings;
    const items = (findings ?? []).map(({ arm, kind, headline, evidence, advice }) => {
      const whose = scene.arms.length > 1 && scene.arms[arm] ? [element("span", "rl-whose", {}, scene.arms[arm].title)] : [];
      const item = element("article", `rl-finding rl-${kind}`, {},
        element("p", "rl-kind", {}, element("span", "", {}, KINDS[kind]), ...whose),
        element("h3", "", {}, headline),
        element("p", "", {}, evidence),
        ...(advice ? [element("p", "", {}, element("b", "", {}, "Try: "), advice)] : []));
      item.style.setProperty("--arm", `var(--arm-${arm})`);
      return item;
    });
    this.list.replaceChildren(...(items.length ? items : [element("p", "rl-empty", {}, "Nothing to report yet. Findings appear here during training.")]));
  }
}
