// The second click of a double click is meant for the button that took the first.
// Where another control has taken that one's place, as "Keep going" takes that of "Back to now", it does nothing.

const BUTTONS = "button, a, [role=option], [role=menuitem]";

function nameOf(target) {
  const button = target.closest?.(BUTTONS);
  return button && (button.ariaLabel ?? button.textContent);
}

let first; // the name of the button that took the first click, if a button did

function guard(event) {
  if (event.detail === 1 && event.type === "mousedown") first = nameOf(event.target);
  if (event.detail < 2 || !first || nameOf(event.target) === first) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

for (const type of ["mousedown", "click"]) addEventListener(type, guard, { capture: true });
