// The only smoothing of the live curves. It is here, and not in Python, so that the slider acts at once
// and a frame need carry only the new points.

const MAX_RADIUS = 24; // neighbours on each side, in a curve of FULL_LENGTH points
const [SHORT_LENGTH, FULL_LENGTH] = [100, 500];

/** A moving average of [x, middle, low, high] points. `strength` is from 0 to 1, and `length` counts unmeasured points too. */
export function smoothed(points, strength, length) {
  const radius = strength * MAX_RADIUS * Math.min(Math.max(length, SHORT_LENGTH) / FULL_LENGTH, 1);
  const reach = Math.round((radius * points.length) / length);
  if (!reach) return points;
  return points.map(([at], index) => {
    const [from, to] = [Math.max(index - reach, 0), Math.min(index + Math.min(reach, index) + 1, points.length)];
    const mean = [at, 0, 0, 0];
    for (let other = from; other < to; other++) for (let row = 1; row <= 3; row++) mean[row] += points[other][row] / (to - from);
    return mean;
  });
}
