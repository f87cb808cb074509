// Drawing primitives shared by every canvas.

const SCRATCH = new OffscreenCanvas(1, 1);

/** Turns [along, across] a direction, in units from (x, y), into a point. */
export function heading(x, y, [down, right], unit = 1) {
  return ([along, across]) => [x + unit * (right * along - down * across), y + unit * (down * along + right * across)];
}

export class Graphics {
  constructor(context, theme) {
    Object.assign(this, { context, theme });
  }

  text(words, x, y, { size = 12, weight = 400, colour = this.theme.muted, align = "center", halo, upright, fit } = {}) {
    const { context } = this;
    context.save();
    context.translate(x, y);
    if (upright) context.rotate(-Math.PI / 2);
    Object.assign(context, { font: `${weight} ${size}px ${this.theme.font}`, textAlign: align, textBaseline: "middle" });
    if (halo) Object.assign(context, { strokeStyle: halo, lineWidth: 3.5 }).strokeText(words, 0, 0, fit);
    context.fillStyle = colour;
    context.fillText(words, 0, 0, fit);
    context.restore();
  }

  /** The width of these words. */
  measure(words, { size = 12, weight = 400 } = {}) {
    this.context.font = `${weight} ${size}px ${this.theme.font}`;
    return this.context.measureText(words).width;
  }

  trace(points) {
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
  }

  line(points, colour, width = 1, dash = []) {
    this.trace(points);
    this.context.setLineDash(dash);
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width }).stroke();
    this.context.setLineDash([]);
  }

  polygon(points, colour) {
    this.trace(points);
    this.finish(colour);
  }

  box(x, y, width, height, fill, radius = 0, stroke, strokeWidth) {
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.finish(fill, stroke, strokeWidth);
  }

  disc(x, y, radius, fill, stroke, strokeWidth) {
    this.context.beginPath();
    this.context.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
    this.finish(fill, stroke, strokeWidth);
  }

  /** An arrow in the direction [down, right], from `start` to `end` pixels away from (x, y). */
  arrow(x, y, direction, start, end, head, colour) {
    const at = heading(x, y, direction);
    if (end - head > start) this.line([[start, 0], [end - head, 0]].map(at), colour, Math.max(head * 0.36, 1));
    this.polygon([[end, 0], [end - head, head * 0.62], [end - head, -head * 0.62]].map(at), colour);
  }

  /** A block of plain cells, drawn as one image. `colourOf(index)` gives "#rrggbb". */
  pixels(x, y, columns, rows, [cellWidth, cellHeight], colourOf) {
    const image = new ImageData(columns, rows);
    const words = new DataView(image.data.buffer);
    for (let index = 0; index < columns * rows; index++) words.setUint32(index * 4, parseInt(colourOf(index).slice(1), 16) * 256 + 255);
    this.image(image, x, y, columns * cellWidth, rows * cellHeight);
  }

  /** A picture given as red, green and blue bytes. */
  picture(x, y, columns, rows, zoom, bytes) {
    const image = new ImageData(columns, rows);
    image.data.fill(255);
    for (let at = 0; at < bytes.length; at++) image.data[at + Math.floor(at / 3)] = bytes[at];
    this.image(image, x, y, columns * zoom, rows * zoom);
  }

  image(image, ...box) {
    Object.assign(SCRATCH, { width: image.width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(SCRATCH, ...box);
  }

  faded(opacity, draw) {
    const before = this.context.globalAlpha;
    this.context.globalAlpha = before * opacity;
    draw();
    this.context.globalAlpha = before;
  }

  clipped(x, y, width, height, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }

  finish(fill, stroke, strokeWidth = 1) {
    if (fill) Object.assign(this.context, { fillStyle: fill }).fill();
    if (stroke) Object.assign(this.context, { strokeStyle: stroke, lineWidth: strokeWidth }).stroke();
  }
}
