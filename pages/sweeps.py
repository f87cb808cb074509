"""Hyperparameter sweeps: one experiment at many values of one or two hyperparameters."""

import streamlit as st

from rlui.forms.sidebar import compare_sidebar
from rlui.sweeps.form import PAGE, sweep_form
from rlui.sweeps.view import configure, return_to_latest_sweep, sweep_view
from rlui.text import show_problem

return_to_latest_sweep()
base, applied = compare_sidebar(PAGE), False
with st.container(key="sweep-head"):
    try:
        if base:
            configure(sweep_form(base))
            applied = True
    except ValueError as error:
        show_problem(f"Not applied. {error}")
sweep_view(current=applied)
