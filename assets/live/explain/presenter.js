// Presenter mode: the view alone, in large type, driven by the keys of a presentation remote.

import { element } from "../../common/dom.js";

const ROOM = { width: 1040, height: 600 }; // the view is laid out in about this much, and enlarged to fill the screen
const HINT = "Page Down: step, or reveal · Page Up: back · F5: play or pause · H: hide results · B: blank · Esc: leave";

export class Presenter {
  on = false;

  constructor(app) {
    this.app = app;
    this.blankScreen = element("div", "rl-blank-screen", { hidden: true, onclick: () => (this.blankScreen.hidden = true) });
    this.hint = element("p", "rl-hint", {}, HINT);
    const { signal } = app.closing;
    addEventListener("resize", () => this.fit(), { signal });
    document.addEventListener("fullscreenchange", () => this.screenChanged(), { signal });
  }

  toggle() {
    const { app } = this;
    [this.on, this.used, this.blankScreen.hidden] = [!this.on, true, true];
    app.node.classList.toggle("rl-presenting", this.on);
    this.followWithScreen();
    this.fit();
  }

  /** One change at a time, since key presses can outpace them. If full screen is refused, the view fills the window. */
  followWithScreen() {
    if (this.changing || this.on === Boolean(document.fullscreenElement)) return;
    this.changing = this.on ? document.documentElement.requestFullscreen?.() : document.exitFullscreen();
    this.changing?.catch(() => (this.changing = null));
  }

  /** In full screen the browser keeps Escape for itself, so a change that we did not ask for is that key. */
  screenChanged() {
    const asked = this.changing;
    this.changing = null;
    if (asked) this.followWithScreen();
    else if (this.on && !document.fullscreenElement) this.toggle();
  }

  fit() {
    this.app.node.style.setProperty("--zoom", Math.max(Math.min(innerWidth / ROOM.width, innerHeight / ROOM.height), 1).toFixed(2));
    this.app.set({});
  }

  /** Returns whether the key was one of its own. A remote's start button sends F5 and Escape by turns. */
  press(key, repeated) {
    const { app, blankScreen } = this;
    if (!this.on) {
      if (key === "f5" && this.used) this.toggle();
      return this.on;
    }
    const next = () => (app.run.updates?.some((update) => update?.hidden) ? app.send({ kind: "reveal" }) : app.step("step"));
    const back = () => app.step("back");
    const blank = () => (blankScreen.hidden = false);
    // A remote cannot show that Play has become Again, which would clear what the class is looking at.
    const play = () => (app.run.status.state === "finished" ? app.tell("The run has finished. Click Again to start over.") : repeated || app.playOrPause());
    const action = {
      pagedown: next, arrowright: next, arrowdown: next,
      pageup: back, arrowleft: back, arrowup: back,
      f5: play, " ": play, b: blank, ".": blank,
      h: () => app.send({ kind: "guess", on: !app.run.status.guessing }),
      escape: () => this.toggle(),
    }[key];
    if (action && !blankScreen.hidden) blankScreen.hidden = true;
    else action?.();
    return Boolean(action);
  }
}
