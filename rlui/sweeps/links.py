"""A sweep as a link: what is varied, as `rlcore sweep` takes it, and then the link of its base experiment."""

from urllib.parse import urlencode

import streamlit as st

from rlcore.storage.sharing import MAX_LINK, from_link, to_link
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import parse_varied
from rlui.live.opening import require_showable, start_from
from rlui.sweeps.form import PAGE, fill_form
from rlui.text import show_problem

_KEYS = ("vary", "score", "random", "sweep")


def link_to(sweep: Sweep) -> str | None:
    """The query of its address, or None if that is too long. The part with a checksum is last, so any cut shows."""
    base = to_link(sweep.base)
    pairs = [*(("vary", str(varied)) for varied in sweep.varied), ("score", sweep.score), ("random", sweep.random)]
    query = urlencode([(key, value) for key, value in [*pairs, ("sweep", base)] if value])
    return query if base and len(query) <= MAX_LINK else None


def follow_link() -> None:
    """Set the widgets to the address's sweep, if it has one. It then leaves the address, so a reload keeps edits."""
    query = st.query_params
    if not any(key in query for key in _KEYS):
        return
    try:
        if "sweep" not in query:
            raise ValueError("This link is cut short. Copy it again.")
        base, varied = from_link(query["sweep"]), [parse_varied(text) for text in query.get_all("vary")[:3]]
        sweep = Sweep.checked(base=base, varied=varied, score=query.get("score", "mean"), random=query.get("random"))
        require_showable(base)
        start_from(PAGE, base)
        fill_form(sweep)
    except ValueError as error:
        show_problem(f"Nothing was opened. {error}")
        st.button("Start afresh", on_click=query.clear, type="primary")
        st.stop()
    query.clear()
