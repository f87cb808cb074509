// Pictures of worlds, drawn from their observations.

function cartPole(pen, width, height, { observation: [position, , angle], colour }) {
  const unit = Math.min(width / 5.6, height / 1.75);
  const [middle, ground] = [width / 2, height / 2 + unit * 0.62];
  const [x, y] = [middle + position * unit, ground - unit * 0.24];
  pen.line([[middle - 2.7 * unit, ground], [middle + 2.7 * unit, ground]], pen.theme.wall, 2);
  for (const side of [-2.4, 2.4]) pen.line([[middle + side * unit, ground], [middle + side * unit, ground + 6]], pen.theme.danger, 2);
  pen.box(x - unit * 0.32, y - unit * 0.12, unit * 0.64, unit * 0.26, colour, unit * 0.05);
  for (const side of [-0.19, 0.19]) pen.disc(x + side * unit, ground - unit * 0.08, unit * 0.07, pen.theme.text);
  const tip = [x + Math.sin(angle) * unit * 1.1, y - unit * 0.08 - Math.cos(angle) * unit * 1.1];
  pen.line([[x, y - unit * 0.08], tip], "#c99a5b", unit * 0.08);
  pen.disc(x, y - unit * 0.08, unit * 0.045, pen.theme.text);
}

function mountainCar(pen, width, height, { observation: [position], colour }) {
  const unit = Math.min(width / 1.95, height / 1.15);
  const at = (x) => [width / 2 + (x + 0.3) * unit, height / 2 + unit * (0.06 - 0.4 * Math.sin(3 * x))];
  const hill = Array.from({ length: 61 }, (_, index) => at(-1.2 + index * 0.03));
  const floor = height / 2 + unit * 0.53;
  pen.polygon([...hill, [hill.at(-1)[0], floor], [hill[0][0], floor]], pen.theme.empty);
  pen.line(hill, pen.theme.wall, 2);
  const [flagX, flagY] = at(0.5);
  pen.line([[flagX, flagY], [flagX, flagY - unit * 0.19]], pen.theme.text, 1.5);
  pen.polygon([[flagX, flagY - unit * 0.19], [flagX + unit * 0.11, flagY - unit * 0.15], [flagX, flagY - unit * 0.11]], pen.theme.goal);
  pen.context.save();
  pen.context.translate(...at(position));
  pen.context.rotate(-Math.atan(1.2 * Math.cos(3 * position)));
  pen.box(-unit * 0.08, -unit * 0.09, unit * 0.16, unit * 0.06, colour, unit * 0.02);
  for (const side of [-0.045, 0.045]) pen.disc(side * unit, -unit * 0.024, unit * 0.022, pen.theme.text);
  pen.context.restore();
}

function blackjack(pen, width, height, { layout, motion, colour }) {
  const [total, showing, ace] = layout.hands[motion.position];
  const size = Math.min(width / 4.6, height / 2.4);
  const card = (x, title, face, fill, ink) => {
    pen.text(title, x, height / 2 - size * 0.7 - 11, { size: 13 });
    pen.box(x - size / 2, height / 2 - size * 0.7, size, size * 1.4, fill, size * 0.1, pen.theme.wall);
    pen.text(String(face), x, height / 2, { size: size * 0.52, weight: 700, colour: ink });
  };
  card(width / 2 - size * 0.85, "Dealer", showing, "#ffffff", pen.theme.ink);
  card(width / 2 + size * 0.85, ace ? "Agent, soft" : "Agent", total, colour, "#ffffff");
}

const SCENES = { CartPoleEnv: cartPole, MountainCarEnv: mountainCar, blackjack };

export function paintScenery(pen, width, height, name, scene) {
  pen.clipped(0, 0, width, height, () => SCENES[name](pen, width, height, scene));
}
