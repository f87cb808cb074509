// Small helpers for building the page. Text is only ever set as text.

export function element(tag, className = "", properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), className ? { className } : {});
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setAttribute(node, name, value) {
  if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}

export function button(label, title, onclick, className = "rl-button") {
  return element("button", className, { type: "button", title, onclick }, label);
}

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  step: "M6 6v12l9-6zM16 6h2.5v12H16z",
  episode: "M3 6v12l7.5-6zM10.5 6v12l7.5-6zM18.5 6H21v12h-2.5z",
  reset: "M12 5V1.5L7 6l5 4.5V7a5.5 5.5 0 1 1-5.5 5.5h-2A7.5 7.5 0 1 0 12 5z",
  back: "M18 6v12l-9-6zM5.5 6H8v12H5.5z",
  menu: "M7 10h10l-5 5.5z",
  keys: "M9 5h6v6H9zM2 12h6v6H2zM9 12h6v6H9zM16 12h6v6h-6z",
  present: "M2 4h20v2h-1v11h-8v1.5l3 2.5h-8l3-2.5V17H3V6H2zM5 6v9h14V6z",
  enlarge: "M13 4h7v7h-2V7.4l-4.3 4.3-1.4-1.4L16.6 6H13zM4 13h2v3.6l4.3-4.3 1.4 1.4L7.4 18H11v2H4z",
  shrink: "M13 4h2v3.6l4.3-4.3 1.4 1.4L16.4 9H20v2h-7zM4 13h7v7H9v-3.6l-4.3 4.3-1.4-1.4L7.6 15H4z",
  fullscreen: "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z",
};

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("fill-rule", "evenodd");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function select(label, options, onchange) {
  const choices = Object.entries(options).map(([value, text]) => new Option(text, value));
  return element("select", "rl-select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, ...choices);
}

/** The key to a picture's colours. */
export class Key {
  node = element("div", "rl-key");

  /** Each entry is [label, colour, kind], where the kind is "line", "dashed", "dot", "ring", "area" or "edge",
   * or for a vertical line "upright" or "dotted". */
  show(entries) {
    if (String(entries) === this.entries) return;
    this.entries = String(entries);
    this.node.replaceChildren(...entries.map(([label, colour, kind = "line"]) => {
      return element("span", "", { title: label }, element("i", `rl-${kind}`, { style: `color: ${colour}` }), label);
    }));
  }
}

/** A canvas that fills its box, sharp on any screen. `onresize` should redraw it. */
export class Surface {
  constructor(label, onresize) {
    this.label = label;
    this.canvas = element("canvas", "", { role: "img", "aria-label": label });
    this.node = element("div", "rl-surface", {}, this.canvas);
    this.width = this.height = 0;
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      onresize();
    }).observe(this.node);
  }

  /** The text alternative: the label, then these sentences about what is drawn now. */
  describe(...sentences) {
    setAttribute(this.canvas, "aria-label", `${[this.label, ...sentences].filter(Boolean).join(". ")}.`);
  }

  /** Where a pointer is, in the units that are drawn in, however the page is zoomed. */
  locate({ clientX, clientY }) {
    const { left, top, width } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top].map((offset) => (offset * this.width) / width);
  }

  /** A cleared context in CSS pixels, or null while the box has no size. */
  begin() {
    if (!this.width || !this.height) return null;
    const { canvas } = this;
    const density = devicePixelRatio * (canvas.currentCSSZoom ?? 1);
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${this.width}px`, height: `${this.height}px` });
    }
    const context = canvas.getContext("2d");
    context.setTransform(density, 0, 0, density, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    context.lineCap = context.lineJoin = "round";
    return context;
  }
}
