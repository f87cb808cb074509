// Drawing primitives shared by every canvas.

export class Pen {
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

  /** An arrow along (right, down), from `start` to `end` pixels away from (x, y). */
  arrow(x, y, [down, right], start, end, head, colour) {
    const at = (along, across) => [x + right * along - down * across, y + down * along + right * across];
    if (end - head > start) this.line([at(start, 0), at(end - head, 0)], colour, Math.max(head * 0.36, 1));
    this.polygon([at(end, 0), at(end - head, head * 0.62), at(end - head, -head * 0.62)], colour);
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
