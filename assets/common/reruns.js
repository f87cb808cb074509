// Keeps a view and Streamlit's widgets in order, though each has a socket of its own. See rlui/live/view.py.

const FORMS = "[data-testid=stSidebar], .st-key-sweep-head";
const BOXES = "[data-testid=stTextInput], [data-testid=stNumberInput]";
const MOST_HELD_MS = 3000; // text that ends as it began causes no rerun
const LOOK_MS = 200;
const ASK_AGAIN_MS = 2000;

let typed = false;
let timer = null;
const held = [];

addEventListener("input", ({ target }) => (typed ||= Boolean(target.closest(FORMS) && target.closest(BOXES))), true);

/** Typed text goes to the server when its box is left. The click that leaves it must not get there first. */
export function afterTyping(send) {
  if (!typed) return send();
  held.push(send);
  timer ??= setTimeout(formWasApplied, MOST_HELD_MS);
}

export function formWasApplied() {
  clearTimeout(timer);
  [typed, timer] = [false, null];
  held.splice(0).forEach((send) => send());
}

/** Asks for a rerun when the sidebar was drawn for an earlier state of the run, or the server has lost the run. */
export function followRun(view, revision, rerun) {
  clearInterval(view.following);
  let askedAt = -Infinity;
  view.following = setInterval(() => {
    if (!view.node.isConnected) return clearInterval(view.following);
    const { expired, revision: latest } = view.connection; // which has none until its run has answered
    const outdated = latest !== undefined && (expired || (revision !== null && latest > revision));
    const busy = document.querySelector("[role=dialog]") || document.querySelector(FORMS)?.matches(":active");
    if (!outdated || busy || performance.now() - askedAt < ASK_AGAIN_MS) return;
    askedAt = performance.now();
    rerun();
  }, LOOK_MS);
}
