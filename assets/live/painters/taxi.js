// Taxi's state is ((row × 5 + column) × 5 + passenger) × 4 + destination.

const TASKS = 20;
const ABOARD = 4;
const STAND_COLOURS = { R: "#d6363f", G: "#12855c", Y: "#b98900", B: "#2563c9" };

/** The 25 states that share this state's passenger and destination. */
export function taxiTask(state) {
  const which = state % TASKS;
  return {
    passenger: Math.floor(which / 4),
    destination: which % 4,
    stateOf: (cell) => cell * TASKS + which,
    cellOf: (other) => Math.floor(other / TASKS),
  };
}

function paintPassenger(gfx, x, y, size) {
  gfx.box(x - size * 0.09, y, size * 0.18, size * 0.15, "#ffffff", size * 0.07, gfx.theme.ink, 1.2);
  gfx.disc(x, y - size * 0.06, size * 0.06, "#ffffff", gfx.theme.ink, 1.2);
}

export function paintTaxiMap(gfx, layout, { passenger, destination }, centre, size) {
  for (const [row, column] of layout.fences) {
    const [x, y] = centre(row * 5 + column);
    const fence = [[x + size / 2, y - size / 2 + 2], [x + size / 2, y + size / 2 - 2]];
    gfx.line(fence, gfx.theme.paper, size * 0.07 + 3);
    gfx.line(fence, gfx.theme.text, size * 0.07);
  }
  Object.entries(layout.stands).forEach(([letter, [row, column]], index) => {
    const [x, y] = centre(row * 5 + column);
    if (index === destination) gfx.box(x - size * 0.46, y - size * 0.46, size * 0.92, size * 0.92, null, 3, gfx.theme.goal, size * 0.07);
    gfx.disc(x - size * 0.3, y - size * 0.3, size * 0.14, STAND_COLOURS[letter], "#ffffff");
    gfx.text(letter, x - size * 0.3, y - size * 0.29, { size: size * 0.19, weight: 700, colour: "#ffffff" });
    if (index === passenger) paintPassenger(gfx, x + size * 0.3, y + size * 0.24, size);
  });
}

export function paintTaxi(gfx, { passenger }, x, y, size, colour) {
  for (const side of [-0.16, 0.16]) gfx.box(x + size * (side - 0.06), y - size * 0.22, size * 0.12, size * 0.44, gfx.theme.ink, 2);
  gfx.box(x - size * 0.29, y - size * 0.18, size * 0.58, size * 0.36, colour, size * 0.1, "#ffffff", 2);
  if (passenger === ABOARD) paintPassenger(gfx, x, y - size * 0.01, size);
}
