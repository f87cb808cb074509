"""Tuning: a sweep over one or two hyperparameters, or an automatic search for the best algorithm and settings."""

import streamlit as st

from rlui.sweeps.tuning import tuning_page
from rlui.sweeps.view import sweep_page

MODES = {"Sweep": sweep_page, "Automatic": tuning_page}

mode = st.sidebar.segmented_control(
    "Kind of tuning",
    list(MODES),
    default="Sweep",
    required=True,
    key="mode",
    label_visibility="collapsed",
    width="stretch",
    bind="query-params",
    persist_state="session",
)
MODES[mode]()
