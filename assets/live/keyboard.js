// Who gets a key: the control that has the focus, or else the view, for its game and its presenter mode.

const REMOTE_KEYS = ["pagedown", "pageup", "f5"];
const TEXT_FIELDS = "textarea, input:not([type=range], [type=checkbox], [type=radio])";
const SLIDERS = "[type=range], [role=slider]";
const ARROW_USERS = `${SLIDERS}, select, canvas, [role=tab], [type=radio], [role=radio], .rl-table, .rl-until *`;
const DIALOGS = "[role=dialog], [role=listbox], [role=menu]";

export class Keyboard {
  constructor(app) {
    this.app = app;
    const options = { signal: app.closing.signal, capture: true };
    addEventListener("pointerdown", () => (this.tabbing = false), options);
    addEventListener("keydown", (event) => this.press(event), options);
    addEventListener("keyup", ({ key }) => app.game.release(key.toLowerCase()), options);
    for (const type of ["focusin", "focusout"]) addEventListener(type, () => app.run.game && app.set({}), options);
    addEventListener("blur", () => app.game.halt(), { signal: app.closing.signal });
  }

  press(event) {
    const key = event.key?.toLowerCase(); // autofill sends an event without a key
    this.tabbing ||= key === "tab";
    if (!key || event.ctrlKey || event.metaKey || event.altKey || this.keeps(event.target, key)) return;
    if (!this.app.press(key, event.repeat)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** Whether this control keeps the key from the view. */
  keeps(control, key) {
    const { presenter, run } = this.app;
    if (REMOTE_KEYS.includes(key)) return false;
    if (control.matches?.(TEXT_FIELDS) || control.closest?.(DIALOGS)) return true;
    if (key === "escape") return Boolean(control.matches?.(".rl-until:has([aria-expanded=true]) *"));
    if (!key.startsWith("arrow") || !control.matches?.(ARROW_USERS)) return false;
    // A control keeps the arrow keys only if Tab focused it: a click focuses it by accident, and a remote may send arrows.
    if (control.matches(SLIDERS) && !presenter.on) return true;
    return this.tabbing && !(run.game && control.matches("canvas"));
  }
}
