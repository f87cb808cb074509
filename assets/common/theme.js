// Colours: the page's, each arm's, and the scale for values.

const LIGHT = { text: "#1c2330", muted: "#626d80", line: "#e3e7ee", empty: "#eceff4", wall: "#9aa3b2", paper: "#ffffff" };
const DARK = { text: "#e6eaf1", muted: "#98a3b6", line: "#2a3240", empty: "#222a37", wall: "#566074", paper: "#10141b" };
const SHARED = { ink: "#151b29", goal: "#f5c63c", danger: "#d6363f", cliff: "#2b2231", good: "#12855c", trace: "#ff5ec4" };

const THEME_CHECK_MS = 300; // Streamlit does not announce a change of theme

export const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

/** Calls `onchange(theme)` now, and after each change until `signal` aborts. */
export function watchTheme(node, signal, onchange) {
  let key;
  const check = () => {
    const theme = node.isConnected && readTheme(node); // the page may have been left while this loaded
    if (!theme || theme.key === key) return;
    key = theme.key;
    node.classList.toggle("rl-dark", theme.dark);
    onchange(theme);
  };
  const timer = setInterval(check, THEME_CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  check();
}

/** A line's colour, moved towards the text's until small type can be read in it. */
export const legible = (colour, theme) => `color-mix(in srgb, ${colour} 65%, ${theme.text})`;

function readTheme(node) {
  const style = getComputedStyle(node);
  const dark = style.color.match(/[\d.]+/g)[1] > 128;
  const arms = [0, 1, 2, 3].map((index) => style.getPropertyValue(`--arm-${index}`).trim());
  return { ...SHARED, ...(dark ? DARK : LIGHT), dark, arms, font: style.fontFamily, key: `${dark}${arms}` };
}

// Lightness rises steadily, so the scale reads the same in greyscale and to colour-blind eyes.
const ANCHORS = [[52, 56, 108], [51, 105, 145], [66, 155, 157], [141, 202, 163], [240, 244, 196]];
const SHADES = 64;
const UNVALUED = "#c9d6e2"; // where there is no critic

const RGB = Array.from({ length: SHADES }, (_, shade) => {
  const along = (shade / (SHADES - 1)) * (ANCHORS.length - 1);
  const below = Math.min(Math.floor(along), ANCHORS.length - 2);
  return ANCHORS[below].map((from, channel) => Math.round(from + (ANCHORS[below + 1][channel] - from) * (along - below)));
});
const COLOURS = RGB.map((rgb) => `#${rgb.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`);
export const GRADIENT = `linear-gradient(to right, ${ANCHORS.map((rgb) => `rgb(${rgb})`)})`;

/** Maps values to colours, piece by piece between the stops that the engine chose. */
export class Scale {
  constructor(stops) {
    this.stops = stops.map(Math.fround);
  }

  shade(value) {
    const { stops } = this;
    const last = stops.length - 1;
    if (last < 0 || stops[0] === stops[last]) return SHADES >> 1;
    let below = 0;
    while (below < last - 1 && value > stops[below + 1]) below++;
    const within = (value - stops[below]) / (stops[below + 1] - stops[below] || 1);
    return Math.round(((below + Math.min(Math.max(within, 0), 1)) / last) * (SHADES - 1)) || 0;
  }

  colour(value) {
    return Number.isNaN(value) ? UNVALUED : COLOURS[this.shade(value)];
  }

  /** A text colour that can be read on `colour(value)`. */
  ink(value) {
    return !Number.isNaN(value) && this.shade(value) < SHADES * 0.47 ? "#ffffff" : SHARED.ink;
  }
}
