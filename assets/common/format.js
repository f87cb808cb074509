// Numbers as people read them.

const minus = (text) => text.replace(/^-/, "−");
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const count = (value) => whole.format(value);
export const percent = (share) => `${Math.round(share * 100)} %`;
export const signed = (value) => (value > 0 ? "+" : "") + number(value);

export function number(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size >= 1e15 || (size < 1e-3 && size > 0)) return minus(value.toExponential(0)).replace("e-", "e−");
  if (size >= 1e4) return minus(compact(value));
  if (size >= 10 ** digits) return minus(whole.format(value));
  return minus(String(Number(size < 1 ? value.toFixed(size < 0.01 ? 4 : digits) : value.toPrecision(digits))));
}

/** About `target` round values between the two ends. */
export function ticks(low, high, target, smallestStep = 0) {
  const rough = (high - low) / Math.max(target, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallestStep, power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.8));
  const first = Math.ceil(low / step - 1e-6);
  return Array.from({ length: Math.floor(high / step + 1e-6) - first + 1 }, (_, index) => (first + index) * step + 0);
}
