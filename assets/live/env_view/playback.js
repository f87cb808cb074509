// Plays the clips that the engine records, at the environment's natural speed, however unevenly they arrive.

import { REDUCED_MOTION } from "../../common/theme.js";

const ENDING_SECONDS = 0.6;
const MOST_QUEUED_SECONDS = 1.5;

function momentsOf(clip) {
  const { length } = clip.totals;
  const slice = (name, index) => clip[name]?.subarray((index * clip[name].length) / length, ((index + 1) * clip[name].length) / length);
  const size = clip.shape.reduce((product, side) => product * side, 1);
  const picture = (frame) => clip.pictures?.subarray(frame * size, (frame + 1) * size);
  const moments = clip.totals.map((total, index) => ({
    total,
    shape: clip.shape,
    atoms: clip.atoms,
    binned: clip.binned,
    note: clip.note,
    caption: clip.caption,
    earlier: clip.earlier,
    picture: picture(clip.frame_of?.[index] ?? index),
    readings: clip.readings?.subarray(0, clip.readings.length - (length - 1 - index) * size),
    state: clip.states?.[index],
    point: slice("points", index),
    mask: slice("mask", index),
    q: slice("q", index),
    probabilities: slice("chances", index),
    action: slice("action", index),
    density: slice("density", index),
    qCurve: slice("q_curve", index),
    advantage: slice("advantage", index),
    distribution: slice("distribution", index),
    stateValue: clip.state_value?.[index],
  }));
  const held = clip.ends || clip.repeats ? Math.max(Math.round(ENDING_SECONDS * clip.fps), 1) : 0;
  return [...moments, ...Array(held).fill({ ...moments.at(-1), cut: true, ended: clip.ends })];
}

export class Playback {
  queue = [];
  position = 0;

  update(clip, state) {
    this.running = state === "playing" || state === "finished";
    if (!clip) [this.queue, this.clip] = [[], null];
    // Several arms share one message, so the same clip can come twice.
    if (!clip || clip.id === this.clip?.id) return;
    const moments = momentsOf(clip);
    const waiting = this.queue.slice(Math.floor(this.position));
    const follows = !clip.still && !clip.repeats && !this.clip?.repeats && waiting.length < MOST_QUEUED_SECONDS * clip.fps;
    [this.queue, this.position] = follows ? [[...waiting, ...moments], this.position % 1] : [moments, 0];
    this.clip = clip;
  }

  get animating() {
    return this.running && this.queue.length > 1 && (this.loops || !this.clip.repeats || this.position < this.queue.length - 1);
  }

  get loops() {
    return this.clip.repeats && !REDUCED_MOTION.matches;
  }

  /** The moment to draw. An observation vector is interpolated between two steps. */
  at(now) {
    const { queue, clip } = this;
    const seconds = Math.min(Math.max(now - (this.time ?? now), 0) / 1000, 0.1);
    this.time = now;
    if (this.running) {
      const nearlyEmpty = !clip.repeats && queue.length - this.position < 0.1 * clip.fps;
      const position = this.position + seconds * clip.fps * (nearlyEmpty ? 0.7 : 1);
      this.position = this.loops ? position % queue.length : Math.min(position, queue.length - 1);
    }
    const index = Math.floor(this.position);
    const [moment, next] = [queue[index], queue[index + 1]];
    if (!next || moment.cut || !moment.picture || moment.shape.length > 1) return moment;
    return { ...moment, picture: moment.picture.map((from, entry) => from + (next.picture[entry] - from) * (this.position - index)) };
  }
}
