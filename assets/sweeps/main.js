// The Tuning page's live view, of a sweep or of a tuning.

import { SweepView } from "./sweep_view.js";
import { TuningView } from "./tuning_view.js";

/** Streamlit calls this on every rerun. The view is built again only if the page now shows the other kind. */
export function mount(parent, { socket, current, page }, open) {
  const Kind = page === "tuning" ? TuningView : SweepView;
  if (parent.sweepView && !(parent.sweepView instanceof Kind)) parent.sweepView.close();
  if (!parent.sweepView?.node.isConnected) parent.sweepView = new Kind(parent);
  const view = Object.assign(parent.sweepView, { current, open });
  view.connect(socket);
  view.refresh();
  return view;
}
