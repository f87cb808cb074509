"""The saved and the recent runs: a list, and beside it one run in detail or several overlaid."""

import streamlit as st

from rlcore.storage import store
from rlui.live.view import keep_last_run
from rlui.saved.details import show_overlay, show_run
from rlui.saved.run_list import empty_state, run_list, uploader
from rlui.server.visitors import visitor

keep_last_run()
with st.container(key="runs"):
    if entries := store.all_entries(visitor()):
        listing, details = st.columns([5, 7], gap="medium")
        with listing:
            shown, ticked = run_list(entries)
        with details, st.container(key="run-details", gap="small"):
            show_overlay(ticked) if len(ticked) > 1 else show_run(shown)
    else:
        with st.container(key="no-runs", horizontal_alignment="center"):
            empty_state()
            uploader()
