"""The front door: a live demonstration, the course, and the map of the algorithms."""

import streamlit as st

from rlui.home.algorithm_map import algorithm_map
from rlui.home.demonstration import course_list, demonstration
from rlui.live.view import play_on_arrival

with st.container(key="home"):
    words, picture = st.columns([4, 7], gap="large", vertical_alignment="center")
    with words:
        st.title("Watch reinforcement learning happen", anchor=False)
        st.markdown(
            "Two agents are learning, right now, to get past a cliff. **Q\u2011learning** finds the shortest way. "
            "**SARSA** takes a longer one, and earns more. Why?"
        )
        if st.button("Take the controls", type="primary", icon=":material/tune:"):
            play_on_arrival("compare")
            st.switch_page("pages/compare.py")
    with picture:
        demonstration()

    with st.container(gap="xsmall"):
        st.header("Take the course", anchor=False)
        st.caption("Each lesson asks for your prediction, runs the experiment, and gives a verdict from that very run.")
        course_list()

    with st.container(gap="xsmall"):
        st.header("Or pick an algorithm", anchor=False)
        st.caption(
            "A name starts it learning. The mark beside it gives the idea, the update, its limits and the paper."
        )
        algorithm_map()
