"""RL Playground. Start it with `rl-playground` or `streamlit run app.py`."""

import streamlit as st

from rlui.page_setup import set_up_page
from rlui.server.app_options import server_options


def main() -> None:
    set_up_page()
    pages = [
        st.Page("pages/home.py", title="RL Playground", default=True),
        st.Page("pages/tabular.py", title="Tabular", url_path="tabular"),
        st.Page("pages/dqn.py", title="DQN", url_path="dqn"),
        st.Page("pages/policy_gradient.py", title="Policy gradient", url_path="policy-gradient"),
        st.Page("pages/continuous.py", title="Continuous control", url_path="continuous"),
        st.Page("pages/compare.py", title="Compare", url_path="compare"),
        st.Page("pages/sweeps.py", title="Tuning", url_path="sweeps"),
        st.Page("pages/lessons.py", title="Lessons", url_path="lessons"),
        st.Page("pages/runs.py", title="Runs", url_path="runs"),
    ]
    st.navigation(pages, position="top").run()


# Given a function, Streamlit never runs a file of pages/ by itself, not even for a deep link into a fresh server.
app = st.App(main, **server_options())
