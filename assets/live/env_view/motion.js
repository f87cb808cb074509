// Animates the transitions that each frame brings.

import { REDUCED_MOTION } from "../../common/theme.js";

const FIELDS = 5;
const MAX_MOVE_MS = 260;
const FOLLOWABLE_RATE = 25; // steps a second; above it the agent becomes a streak
const STREAK_LENGTH = 14;
const POPUP_MS = 900;
const REPLAY_MS = 190;
const REPLAYS_MS = 12000;

export function readMoves(flat = []) {
  return Array.from({ length: flat.length / FIELDS }, (_, index) => {
    const [state, action, reward, next, last] = flat.slice(index * FIELDS, (index + 1) * FIELDS);
    return { state, action, reward, next, last };
  });
}

export class Motion {
  step = 0;
  popups = [];
  streak = [];
  move = null;

  update(view, status, usualReward, now) {
    const step = view.played ?? view.counters?.step ?? 0;
    const trail = readMoves(view.trail);
    const [playing, animated] = [status.state === "playing", !REDUCED_MOTION.matches];
    // After a jump of many steps, only the move that it stopped on is shown, and none while the timeline is dragged.
    const taken = playing || step - this.step <= 1 ? step - this.step : Number(status.moment === null && status.state === "paused");
    const fresh = taken > 0 ? trail.slice(-taken) : [];
    if (step < this.step) this.popups = [];
    const rate = playing ? (status.rate ?? Infinity) : 1;
    this.fast = playing && rate > FOLLOWABLE_RATE;
    this.position = view.position;
    this.latest = trail.at(-1);

    if (step < this.step || fresh.length) this.move = null;
    if (fresh.length && fresh.length <= 2 && !this.fast && animated) {
      this.move = { ...fresh.at(-1), began: now, duration: Math.min(MAX_MOVE_MS, 850 / rate) };
    }
    const episodeStart = trail.slice(0, -1).findLastIndex((move) => move.last) + 1;
    this.streak = this.fast && fresh.length && animated ? trail.slice(episodeStart).slice(-STREAK_LENGTH) : [];

    const notable = fresh.findLast((move) => move.reward && (rate <= 8 || move.last || move.reward !== usualReward));
    const crowded = this.fast && this.popups.some((popup) => now - popup.began < POPUP_MS * 0.7);
    if (notable && !crowded && !(this.fast && notable.reward === usualReward)) {
      // The usual step reward is replaced by the next popup, so that they never pile up.
      const kept = this.popups.filter((popup) => popup.reward !== usualReward && popup.state !== notable.state);
      this.popups = [...kept, { ...notable, began: now }];
    }

    // Once learning is over, the agent shows what it has learned.
    const finished = animated && status.state === "finished" && view.path?.arrived;
    this.replay = finished ? { moves: readMoves(view.path.moves), began: this.replay?.began ?? now } : null;
    this.step = step;
  }

  /** The move under way at this time and how far along it is, or null while the agent stands. */
  at(now) {
    this.popups = this.popups.filter((popup) => now - popup.began < POPUP_MS);
    for (const popup of this.popups) popup.age = Math.max(now - popup.began, 0) / POPUP_MS;
    if (this.replay) {
      const { moves, began } = this.replay;
      const [steps, lap] = [Math.max(now - began, 0) / REPLAY_MS, moves.length + 4];
      if (Math.floor(steps / lap) * lap * REPLAY_MS > REPLAYS_MS) this.replay = null;
      const along = steps % lap;
      const index = Math.min(Math.floor(along), moves.length - 1);
      return { ...moves[index], along: Math.min(along - index, 1) };
    }
    if (!this.move) return null;
    const along = Math.max(now - this.move.began, 0) / this.move.duration;
    if (along >= 1.15) this.move = null;
    return this.move && { ...this.move, along: Math.min(along, 1) };
  }

  get animating() {
    return Boolean(this.move || this.replay || (this.popups.length && !this.fast));
  }
}
