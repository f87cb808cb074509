// The vertical axis of a chart: `share(value)` says how far up a value lies, and `labels(count)` gives [value, text] pairs.

import { compact, number, ticks } from "../../common/format.js";

const LOG_RATIO = 30; // where one line's peak is this many times another's, the scale is logarithmic
const EARLIER_REACH = 1.5; // on either side, as a multiple of the present run's range

/** The smallest difference that three digits can show. */
const finest = (low, high) => 10 ** (Math.floor(Math.log10(Math.max(-low, high))) - 2);
const span = (values) => Math.max(...values) - Math.min(...values);

/** Each line is a list of values, `earlier` are those of the run before, and `levels` the baselines' returns.
 * The options are a chart's in rlui/live/charts.py. */
export function axisFor(lines, options, earlier = [], levels = []) {
  if (!lines.length && earlier.length) return axisFor(earlier, options, [], levels);
  if (!lines.length && levels.length) return linearAxis(levels, options.from_zero);
  const { skip_start: skipStart, from_zero: fromZero, may_be_log: mayBeLog, score } = options;
  const positive = lines.map((values) => values.filter((value) => value > 0)).filter((values) => values.length);
  const peaks = positive.map((values) => Math.max(...values));
  if (mayBeLog && Math.max(...peaks) > LOG_RATIO * Math.min(...peaks)) return logAxis(positive.flat());
  const values = valuesInRange(lines, skipStart);
  // The earlier run may widen the axis only so far. Beyond that it runs off the chart, and the present one stays readable.
  const [least, most] = [Math.min(...values, fromZero ? 0 : Infinity), Math.max(...values)];
  const reach = EARLIER_REACH * (Math.max(most - least, Math.max(-least, most) / 4) || Infinity);
  const clamp = (value) => Math.min(Math.max(value, least - reach), score ? Infinity : most + reach);
  const near = levels.filter((level) => clamp(level) === level);
  return linearAxis([...values, ...valuesInRange(earlier, skipStart).map(clamp), ...near], fromZero);
}

/** Extreme values in the first tenth may fall outside the axis, if they would flatten the rest. */
function valuesInRange(lines, skipStart) {
  const [all, later] = [0, 0.1].map((start) => lines.flatMap((values) => values.slice(Math.floor(values.length * start))));
  return skipStart && span(all) > 2 * span(later) ? later : all;
}

/** With all three digits, which `number` does not give to one so small: 0.00207 or 1.5e−4. */
function smallTick(tick) {
  const rounded = Number(tick.toPrecision(3));
  return (Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded)).replaceAll("-", "−");
}

function linearAxis(values, fromZero) {
  const [least, most] = values.length ? [Math.min(...values, fromZero ? 0 : Infinity), Math.max(...values)] : [0, 1];
  const pad = Math.max((most - least) * 0.08 || Math.abs(most) * 0.2 || 1, finest(least, most));
  const step = 10 ** Math.floor(Math.log10(most - least + 2 * pad)) / 4; // in round steps, so that it rarely moves
  const [low, high] = [fromZero ? 0 : Math.floor((least - pad) / step) * step, Math.ceil((most + pad) / step) * step];
  const text = (tick) => (Math.max(-low, high) >= 1e4 && Math.abs(tick) < 1e4 ? compact(tick).replace("-", "−") : number(tick, Math.abs(tick) < 1000 ? 4 : 3));
  const labels = (count) => {
    const found = ticks(low, high, count, finest(low, high));
    return (found.length > 1 ? found : ticks(low, high, 2 * count, finest(low, high))).map((tick) => [tick, tick && Math.abs(tick) < 0.01 ? smallTick(tick) : text(tick)]);
  };
  return { share: (value) => (value - low) / (high - low), labels };
}

/** From one power of ten to another. The smallest twentieth of the values may run off it. */
function logAxis(values) {
  const powers = values.map(Math.log10).sort((a, b) => a - b);
  const high = Math.ceil(powers.at(-1));
  const low = Math.min(Math.floor(powers[Math.floor(powers.length / 20)]), high - 2);
  return {
    logarithmic: true,
    share: (value) => (value > 0 ? (Math.log10(value) - low) / (high - low) : -1),
    labels: (count) => ticks(low, high, Math.max(count, 4), 1).map((power) => [10 ** power, number(Number(`1e${power}`))]),
  };
}
