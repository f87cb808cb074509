// Labels along the edges of a plot, and the marks that both kinds of plot share.

const SIZE = 12;

/** The ticks that fit side by side, given where each goes and how much room its label takes. */
function spaced(ticks, place, room) {
  const kept = [];
  for (const [share, label] of ticks) {
    const last = kept.at(-1);
    if (!last || Math.abs(place(share) - last.at) >= (room(label) + room(last.label)) / 2) kept.push({ at: place(share), label });
  }
  return kept;
}

export function drawAcross(gfx, { ticks, title }, px, y, [left, right]) {
  for (const { at, label } of spaced(ticks, px, (text) => gfx.measure(text, { size: SIZE }) + 8)) gfx.text(label, at, y + 12, { size: SIZE });
  gfx.text(title, (left + right) / 2, y + 31, { size: 13, colour: gfx.theme.text, fit: right - left });
}

export function drawUpward(gfx, { ticks, title }, py, x, [top, bottom], titleX) {
  for (const { at, label } of spaced(ticks, py, () => SIZE + 3)) gfx.text(label, x - 6, at, { size: SIZE, align: "right" });
  gfx.text(title, titleX, (top + bottom) / 2, { size: 13, colour: gfx.theme.text, upright: true, fit: bottom - top });
}

export function drawCross(gfx, x, y, colour, size = 4.5) {
  for (const slope of [1, -1]) gfx.line([[x - size, y - size * slope], [x + size, y + size * slope]], colour, 2);
}
