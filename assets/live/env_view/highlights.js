// Highlights, in any environment, the states that an update involves and the one whose values are plotted.

import { heading } from "../../common/graphics.js";

const COLOURS = { s: "#d81b60", "s′": "#6d3be0" };
const DETAIL_FROM = 22; // pixels of a cell

export function paintHighlights(gfx, width, place, layout, { experience, also_moved: others = [] } = {}, picked) {
  if (layout.blind || layout.kind === "bars") return; // every cell is the same state; bars highlight their own latest move
  const outline = ({ x, y, size }, colour, thickness) => {
    const side = Math.max(size, 9);
    for (const [ink, extra] of [["#ffffff", 2.5], [colour, 0]]) gfx.box(x - side / 2, y - side / 2, side, side, null, side * 0.1, ink, thickness + extra);
  };
  for (const spot of others.map(place).filter(Boolean)) {
    gfx.disc(spot.x + spot.size * 0.32, spot.y + spot.size * 0.32, Math.min(Math.max(spot.size * 0.08, 1.5), 4), COLOURS.s, "#ffffff", 1.2);
  }
  const spot = picked !== undefined && place(picked);
  if (spot) outline(spot, gfx.theme.ink, 2.5);
  if (!experience) return;
  const roles = [["s′", experience.next_state, experience.next_action, 1], ["s", experience.state, experience.action, -1]];
  const highlighted = roles.map(([role, state, ...rest]) => [role, Number.isInteger(state) && place(state), ...rest]).filter(([, at]) => at);
  for (const [role, at] of highlighted) outline(at, COLOURS[role], at.size >= DETAIL_FROM ? 3 : 2);
  for (const [role, { x, y, size }, action] of highlighted) {
    const [move, head] = [size >= DETAIL_FROM && layout.moves?.[action], Math.min(size * 0.26, 15)];
    // The action is an arrowhead on the edge that it leaves by.
    const corners = move && [[head * 0.55, 0], [-head * 0.5, head * 0.7], [-head * 0.5, -head * 0.7]];
    if (!corners) continue;
    gfx.trace(corners.map(heading(x + (move[1] * size) / 2, y + (move[0] * size) / 2, move)));
    gfx.context.closePath();
    gfx.finish(COLOURS[role], "#ffffff", 1.3);
  }
  for (const [role, { x, y, size }, , side] of highlighted) {
    const radius = size >= DETAIL_FROM ? 8.5 : 6.5;
    const reach = Math.max(size / 2 - 3, radius + 2);
    const [tagX, tagY] = [Math.min(Math.max(x + side * reach, 9), width - 9), Math.max(y - reach, 9)];
    gfx.disc(tagX, tagY, radius, COLOURS[role], "#ffffff", 1.2);
    gfx.text(role, tagX, tagY - 0.5, { size: radius * 1.5, weight: "italic 700", colour: "#ffffff" });
  }
}
