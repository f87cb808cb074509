// The row of charts. rlui/live/charts.py says which there are; each shows only if an arm measures what it needs.

import { Key, element, select, setText } from "../../common/dom.js";
import { Chart } from "./chart.js";
import { RatiosCard, LineSearchCard, WorkersCard } from "./mechanisms.js";
import { ReplayBufferCard } from "./replay_buffer.js";

const DASHES = [[], [5, 4]];

class ChartCard {
  /** With several `choices`, the title is a menu. */
  constructor(app, choices) {
    Object.assign(this, { app, choices });
    this.title = element("h3");
    this.menu = select("Curve", Object.fromEntries(choices.map(({ title }, index) => [index, title])), (index) => {
      this.wanted = index;
      this.update();
    });
    this.key = new Key();
    this.chart = new Chart(app, choices[0].title);
    this.node = element("section", "rl-card rl-chart", {}, element("header", "", {}, this.title, this.menu, this.key.node), this.chart.surface.node);
    this.node.style.setProperty("--width", choices[0].width);
    app.enlarger.offer(this.node, this.chart.surface);
  }

  update() {
    const { run: { scene, curves, previous_curves, views, baselines }, theme, enlarger } = this.app;
    const measures = (metric) => scene.arms.some((arm) => arm.metrics.includes(metric));
    const offered = this.choices.map(({ lines }) => Object.keys(lines).some(measures));
    offered.forEach((possible, index) => (this.menu.options[index].hidden = !possible));
    this.node.hidden = !offered.includes(true);
    if (this.node.hidden) return;
    const shown = String(offered[this.wanted] ? this.wanted : offered.indexOf(true));
    if (this.menu.value !== shown) this.menu.value = shown;
    const choice = this.choices[this.menu.value];
    this.menu.hidden = offered.filter(Boolean).length < 2;
    this.title.hidden = !this.menu.hidden;
    this.chart.surface.label = choice.title;
    setText(this.title, choice.title);
    this.title.title = this.menu.title = choice.help;

    const metrics = Object.keys(choice.lines).filter(measures);
    const single = curves.length === 1;
    const seriesOf = (arm, metric, style) => {
      const loops = metric === "greedy_return" ? arm.bands.loops?.subarray(0, arm.x.length) : undefined;
      return arm.bands[metric] ? [{ x: arm.x, band: arm.bands[metric], loops, raw: loops || choice.raw || scene.unit === "sweep", ...style }] : [];
    };
    // With one algorithm, metrics differ by colour. With several, colour is the algorithm and dashes are the metric.
    const styleOf = (arm, line) => (single ? { colour: line ? theme.text : theme.arms[0] } : { colour: theme.arms[arm], dash: DASHES[line] });
    const nameOf = ({ title }, metric) => (metrics.length > 1 ? `${title}, ${choice.lines[metric]}` : title);
    const oldSeries = (previous_curves ?? []).flatMap((arm) => seriesOf(arm, metrics[0], { colour: theme.muted, old: true }));
    const series = curves.flatMap((arm, index) => metrics.flatMap((metric, line) => seriesOf(arm, metric, { name: nameOf(arm, metric), ...styleOf(index, line) })));
    const copies = (choice.target_marks && single && views.arms[0].target_updates) || [];
    const levels = (choice.baselines && baselines) || [];
    const unmeasured = curves.some(({ bands }) => bands.greedy_return?.some(Number.isFinite)) && choice.unmeasured;
    this.chart.show({ ...choice, unmeasured, series: [...oldSeries, ...series], levels, copies, marks: scene.marks, unit: scene.unit, budget: scene.budget });

    // An enlarged chart covers the arms' cards, which are the key to their colours.
    const arms = !single && enlarger.card === this.node ? curves.map(({ title }, index) => [title, theme.arms[index]]) : [];
    const entries = metrics.length > 1 ? metrics.map((metric, line) => [choice.lines[metric], single ? styleOf(0, line).colour : theme.text, !single && line ? "dashed" : "line"]) : [];
    const partial = curves.flatMap(({ seeds }, index) => (seeds[metrics[0]] ? [[`${seeds[metrics[0]]} of ${scene.seeds} seeds`, theme.arms[index]]] : []));
    this.key.show([...arms, ...entries, ...partial, ...this.chart.marksKey]);
  }
}

export class CurvesRow {
  constructor(app, slots, detailed) {
    this.app = app;
    this.cards = slots.map((choices) => new ChartCard(app, choices));
    this.armsKey = new Key(); // for a narrow page, where the arms' cards have scrolled away
    this.node = element("div", "rl-charts", {}, this.armsKey.node, ...this.cards.map((card) => card.node));
    this.mechanisms = detailed ? [ReplayBufferCard, RatiosCard, LineSearchCard, WorkersCard].map((Card) => new Card(app)) : [];
    this.node.append(...this.mechanisms.map((card) => card.node));
    this.caption = element("span", "rl-note");
    const oninput = (event) => app.set({ smoothing: Number(event.target.value) });
    const slider = element("input", "", { type: "range", min: 0, max: 1, step: 0.05, value: app.ui.smoothing, oninput });
    this.smoothing = element("label", "rl-slider", { title: "Average each curve over neighbouring points" }, "Smoothing", slider);
  }

  update() {
    const { run, ui, theme, cardArea, enlarger } = this.app;
    const [first, place] = [this.cards[0].node, cardArea.chartPlace];
    if (place && first.parentNode !== place) place.append(first);
    if (!place && first.parentNode !== this.node) this.armsKey.node.after(first);
    for (const card of this.mechanisms) card.update();
    const inputs = [run.curves, run.scene, run.previous_curves, run.baselines, ui.smoothing, theme, enlarger.card];
    if (this.inputs?.every((input, index) => input === inputs[index])) return;
    this.inputs = inputs;
    for (const card of this.cards) card.update();
    const { seeds, seed, arms } = run.scene;
    this.armsKey.show(arms.length > 1 ? arms.map(({ title }, index) => [title, theme.arms[index]]) : []);
    const median = run.scene.greedy_median && arms.some(({ metrics }) => metrics.includes("greedy_return"));
    const bands = `mean of ${seeds} seeds, 95 % band${median ? " (greedy: median)" : ""}`;
    setText(this.caption, seeds > 1 ? `Shown: seed ${seed}. Curves: ${bands}.` : "");
  }
}
