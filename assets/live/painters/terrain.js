// The fixed features of a grid.

import { signed } from "../../common/format.js";

export const SOLID = "#GXC"; // an agent never acts in these, so they have no values

export const DETAIL_FROM = 13; // pixels a cell; below this, wedges, arrows and icons are noise

export const halfTile = (size) => size / 2 - Math.min(1, size / 40);

/** The colour of a cell that is too small for its icon. */
export function plainColour(theme, letter) {
  return letter === "#" ? theme.wall : letter === "G" ? theme.goal : "XC".includes(letter) ? theme.danger : theme.empty;
}

export function paintTerrain(gfx, letter, x, y, size) {
  const { theme } = gfx;
  const half = halfTile(size);
  gfx.context.fillStyle = "XC".includes(letter) ? theme.cliff : plainColour(theme, letter);
  gfx.context.fillRect(x - half, y - half, 2 * half, 2 * half);
  const at = ([right, down]) => [x + right * size, y + down * size];
  if (letter === "G") {
    gfx.line([[-0.14, 0.27], [-0.14, -0.27]].map(at), theme.ink, Math.max(size * 0.045, 1.2));
    gfx.polygon([[-0.14, -0.28], [0.25, -0.13], [-0.14, 0.03]].map(at), theme.ink);
  } else if (letter === "X") {
    for (const side of [-0.17, 0.17]) gfx.line([[side, -0.17], [-side, 0.17]].map(at), "#f0616a", size * 0.075);
  } else if (letter === "C") {
    const teeth = [[-0.42, 0.4], [-0.28, 0.02], [-0.14, 0.3], [0, -0.14], [0.14, 0.3], [0.28, 0.02], [0.42, 0.4]];
    gfx.polygon(teeth.map(at), "#b8434f");
  }
}

function badge(gfx, words, x, y, size, colour) {
  const font = Math.min(Math.max(size * 0.19, 9), 13);
  const width = font * (0.6 + 0.52 * words.length);
  gfx.box(x - size / 2 + 2, y, width, font + 3, colour, 3);
  gfx.text(words, x - size / 2 + 2 + width / 2, y + font / 2 + 2, { size: font, weight: 700, colour: "#ffffff" });
}

export function paintLandmarks(gfx, layout, centre, size) {
  const { theme } = gfx;
  const width = layout.rows[0].length;
  const starts = [...layout.rows.join("")].flatMap((letter, cell) => (letter === "S" ? [cell] : []));
  const cellAt = ([row, column]) => centre(row * width + column);
  const paintCellReward = ([x, y], reward) => {
    const colour = reward > 0 ? theme.good : theme.danger;
    if (size < 22) gfx.disc(x, y, size * 0.3, colour, "#ffffff");
    else badge(gfx, signed(reward), x, y + size / 2 - Math.min(Math.max(size * 0.19, 9), 13) - 5, size, colour);
  };
  for (const [x, y] of starts.length <= 4 ? starts.map(centre) : []) {
    if (size < 22) gfx.box(x - size / 2, y - size / 2, size, size, null, 0, theme.text, 1.5);
    else badge(gfx, "S", x, y - size / 2 + 2, size, theme.ink);
  }
  for (const [x, y] of (layout.swapped ?? []).map(cellAt)) badge(gfx, "swapped", x, y - size / 2 + 2, size, theme.ink);
  for (const [cell, reward] of layout.cell_rewards ?? []) paintCellReward(cellAt(cell), reward);
  for (const [from, to, reward] of layout.jumps ?? []) {
    const [[x, top], [, bottom]] = [cellAt(from), cellAt(to)];
    gfx.line([[x + size * 0.36, top], [x + size * 0.36, bottom]], theme.ink, 1.5, [3, 4]);
    gfx.arrow(x + size * 0.36, bottom, [1, 0], 6, 6, 8, theme.ink);
    paintCellReward(cellAt(from), reward);
  }
}

export function paintWind(gfx, wind, left, y, size) {
  if (size < 12) return;
  gfx.text("wind", left - 5, y, { size: 11, align: "right" });
  wind.forEach((push, column) => {
    const words = push ? `${push > 0 ? "↑" : "↓"}${Math.abs(push)}` : "·";
    gfx.text(words, left + (column + 0.5) * size, y, { weight: 600, colour: push ? gfx.theme.text : undefined, fit: size });
  });
}
