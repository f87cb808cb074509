// Pictures of environments, drawn from their observations.

const FLAME = "#f59e2c";

function paintPush(gfx, x, y, push, reach) {
  if (Math.abs(push) > 0.04) gfx.arrow(x, y, [0, Math.sign(push)], 0, 7 + Math.abs(push) * reach, 7, gfx.theme.text);
}

function puck(gfx, width, height, { observation: [position], amounts: [push] = [], colour }) {
  const [unit, y] = [width / 4.9, height / 2];
  const x = (along) => width / 2 + along * unit;
  gfx.box(x(-2.3), y - unit * 0.32, unit * 4.6, unit * 0.64, gfx.theme.empty, unit * 0.32, gfx.theme.wall, 2);
  gfx.line([[x(0), y - unit * 0.5], [x(0), y + unit * 0.5]], gfx.theme.good, 2, [5, 4]);
  gfx.text("target", x(0), y + unit * 0.5 + 11);
  gfx.disc(x(position), y, unit * 0.24, colour, "#ffffff", 2);
  const reach = Math.min(unit, (push > 0 ? width - x(position) : x(position)) - 9);
  paintPush(gfx, x(position), y - unit * 0.62, push, reach);
}

function cartPole(gfx, width, height, { observation: [position, , angle], colour }) {
  const unit = Math.min(width / 5.6, height / 1.75);
  const [middle, ground] = [width / 2, height / 2 + unit * 0.62];
  const [x, y] = [middle + position * unit, ground - unit * 0.24];
  gfx.line([[middle - 2.7 * unit, ground], [middle + 2.7 * unit, ground]], gfx.theme.wall, 2);
  for (const side of [-2.4, 2.4]) gfx.line([[middle + side * unit, ground], [middle + side * unit, ground + 6]], gfx.theme.danger, 2);
  gfx.box(x - unit * 0.32, y - unit * 0.12, unit * 0.64, unit * 0.26, colour, unit * 0.05);
  for (const side of [-0.19, 0.19]) gfx.disc(x + side * unit, ground - unit * 0.08, unit * 0.07, gfx.theme.text);
  const tip = [x + Math.sin(angle) * unit * 1.1, y - unit * 0.08 - Math.cos(angle) * unit * 1.1];
  gfx.line([[x, y - unit * 0.08], tip], "#c99a5b", unit * 0.08);
  gfx.disc(x, y - unit * 0.08, unit * 0.045, gfx.theme.text);
}

function mountainCar(gfx, width, height, { observation: [position], amounts: [push] = [], colour }) {
  const unit = Math.min(width / 1.95, height / 1.15);
  const at = (x) => [width / 2 + (x + 0.3) * unit, height / 2 + unit * (0.06 - 0.4 * Math.sin(3 * x))];
  const hill = Array.from({ length: 61 }, (_, index) => at(-1.2 + index * 0.03));
  const floor = height / 2 + unit * 0.53;
  gfx.polygon([...hill, [hill.at(-1)[0], floor], [hill[0][0], floor]], gfx.theme.empty);
  gfx.line(hill, gfx.theme.wall, 2);
  const [flagX, flagY] = at(0.5);
  gfx.line([[flagX, flagY], [flagX, flagY - unit * 0.19]], gfx.theme.text, 1.5);
  gfx.polygon([[flagX, flagY - unit * 0.19], [flagX + unit * 0.11, flagY - unit * 0.15], [flagX, flagY - unit * 0.11]], gfx.theme.goal);
  gfx.context.save();
  gfx.context.translate(...at(position));
  gfx.context.rotate(-Math.atan(1.2 * Math.cos(3 * position)));
  gfx.box(-unit * 0.08, -unit * 0.09, unit * 0.16, unit * 0.06, colour, unit * 0.02);
  for (const side of [-0.045, 0.045]) gfx.disc(side * unit, -unit * 0.024, unit * 0.022, gfx.theme.text);
  paintPush(gfx, 0, -unit * 0.14, push, unit * 0.2);
  gfx.context.restore();
}

function acrobot(gfx, width, height, { observation: [cos1, sin1, cos2, sin2], colour }) {
  const unit = Math.min(width, height) / 4.4;
  const shoulder = [width / 2, height / 2];
  const elbow = [shoulder[0] + sin1 * unit, shoulder[1] + cos1 * unit];
  const angle = Math.atan2(sin1, cos1) + Math.atan2(sin2, cos2);
  const hand = [elbow[0] + Math.sin(angle) * unit, elbow[1] + Math.cos(angle) * unit];
  gfx.line([-2.2, 2.2].map((side) => [shoulder[0] + side * unit, shoulder[1] - unit]), gfx.theme.good, 1.5, [5, 5]);
  gfx.text("goal", shoulder[0] + 2.2 * unit, shoulder[1] - unit - 9, { align: "right" });
  gfx.line([shoulder, elbow, hand], colour, unit * 0.17);
  for (const joint of [shoulder, elbow]) gfx.disc(...joint, unit * 0.06, gfx.theme.paper);
}

function pendulum(gfx, width, height, { observation: [cos, sin], amounts: [level] = [], colour }) {
  const [unit, x, y] = [Math.min(width, height) / 2.4, width / 2, height / 2];
  gfx.disc(x, y, unit, null, gfx.theme.line, 1.5);
  gfx.line([[x, y - unit * 1.12], [x, y - unit * 0.88]], gfx.theme.good, 2);
  gfx.line([[x, y], [x - sin * unit, y - cos * unit]], colour, unit * 0.13);
  gfx.disc(x, y, unit * 0.04, gfx.theme.paper);
  if (!(Math.abs(level) > 0.1)) return;
  const [radius, sweep] = [unit * 0.3, -level * 0.9];
  const arc = Array.from({ length: 13 }, (_, index) => [x + radius * Math.sin((sweep * index) / 12), y - radius * Math.cos((sweep * index) / 12)]);
  gfx.line(arc, gfx.theme.text, 2);
  gfx.arrow(...arc.at(-1), [Math.sin(sweep), Math.cos(sweep)].map((part) => part * Math.sign(sweep)), 7, 7, 8, gfx.theme.text);
}

// Gymnasium's moon is 20 units wide and 13⅓ high, with the pad at a quarter of that. The ground follows the observation.
function lander(gfx, width, height, { observation, action, amounts, colour }) {
  const [across, up, , , angle] = observation;
  const unit = Math.min(width / 20, height / 14.4);
  const at = (x, y) => [width / 2 + (x - 10) * unit, height / 2 + (7.2 - y) * unit];
  const ground = Array.from(observation.subarray(8), (level, index) => at(2 * index, level));
  gfx.polygon([...ground, at(20, 0), at(0, 0)], gfx.theme.empty);
  gfx.line(ground, gfx.theme.wall, 2);
  for (const x of [8, 12]) {
    gfx.line([at(x, 3.3), at(x, 4.9)], gfx.theme.text, 1.5);
    gfx.polygon([at(x, 4.9), at(x + 0.8, 4.65), at(x, 4.4)], gfx.theme.goal);
  }
  const [x, y] = [10 + across * 10, 10 / 3 + 0.6 + (up * 20) / 3];
  const part = (points) => points.map(([right, top]) => at(x + right * Math.cos(angle) - top * Math.sin(angle), y + right * Math.sin(angle) + top * Math.cos(angle)));
  // A continuous main engine fires above 0, and a side engine beyond a half either way.
  const [main, steering] = amounts ?? [action === 2 ? 1 : 0, { 1: -1, 3: 1 }[action] ?? 0];
  if (main > 0) gfx.polygon(part([[-0.28, -0.33], [0, -0.9 - 0.6 * main], [0.28, -0.33]]), FLAME);
  const nozzle = -0.55 * Math.sign(steering);
  if (Math.abs(steering) > 0.5) gfx.polygon(part([[nozzle, 0.45], [nozzle - 0.8 * steering, 0.3], [nozzle, 0.15]]), FLAME);
  for (const side of [-1, 1]) gfx.line(part([[0.45 * side, -0.2], [0.8 * side, -0.6]]), gfx.theme.text, Math.max(unit * 0.12, 1.5));
  gfx.polygon(part([[-0.47, 0.57], [-0.57, 0], [-0.57, -0.33], [0.57, -0.33], [0.57, 0], [0.47, 0.57]]), colour);
}

function blackjack(gfx, width, height, { layout, motion, colour }) {
  const [total, showing, ace] = layout.hands[motion.position];
  const [size, y] = [Math.min(width / 4.6, height / 2.4), height / 2 + 8];
  const card = (x, title, face, fill, ink) => {
    gfx.text(title, x, y - size * 0.7 - 9, { size: 13 });
    gfx.box(x - size / 2, y - size * 0.7, size, size * 1.4, fill, size * 0.1, gfx.theme.wall);
    gfx.text(String(face), x, y, { size: size * 0.52, weight: 700, colour: ink });
  };
  card(width / 2 - size * 0.85, "Dealer", showing, "#ffffff", gfx.theme.ink);
  card(width / 2 + size * 0.85, ace ? "Agent, soft" : "Agent", total, colour, "#ffffff");
}

const SCENES = {
  CartPoleEnv: cartPole,
  MountainCarEnv: mountainCar,
  Continuous_MountainCarEnv: mountainCar,
  AcrobotEnv: acrobot,
  PendulumEnv: pendulum,
  LunarLander: lander,
  Puck: puck,
  blackjack,
};

/** The width over the height of the box that suits an environment's scenery. A track needs little height. */
export const sceneryAspect = ({ scenery }) => ([cartPole, puck].includes(SCENES[scenery]) ? 2.4 : 1.4);

export function paintScenery(gfx, width, height, name, scene) {
  gfx.clipped(0, 0, width, height, () => SCENES[name](gfx, width, height, scene));
}
