// Moving among the marks of a picture with the arrow keys. A mark has an x and a y.

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function least(items, cost) {
  return items.reduce((best, item) => (best && cost(best) <= cost(item) ? best : item), null);
}

/** The nearest mark in a direction, those in line first. */
export function nearestTowards(marks, from, [right, down]) {
  const ahead = (mark) => (mark.x - from.x) * right + (mark.y - from.y) * down;
  const aside = (mark) => Math.abs((mark.x - from.x) * down + (mark.y - from.y) * right);
  return least(marks.filter((mark) => ahead(mark) > 0), (mark) => ahead(mark) + 3 * aside(mark));
}
