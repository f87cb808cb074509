// Keeps the whole experiment in the address bar, and remembers the tab's run for a reload. See rlui/live/links.py.

export function writeAddress(experiment, token) {
  const link = experiment ?? "too-large";
  const search = `?experiment=${link}`;
  if (location.search !== search) history.replaceState(history.state, "", search);
  sessionStorage.setItem(location.pathname, JSON.stringify({ link, token }));
}

/** With the experiment, the step determines the run, so that it outlasts the server. */
export function rememberStep(token, step) {
  sessionStorage.setItem(`step ${token}`, step);
}
