"""The front page: a live demonstration, the course, and the map of the algorithms."""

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
            "**SARSA** takes a longer one, and gets a higher return. Why?"
        )
        if st.button("Try it yourself", type="primary", icon=":material/tune:"):
            play_on_arrival("compare")
            st.switch_page("pages/compare.py")
    with picture:
        demonstration()

    with st.container(gap="xsmall"):
        st.header("Take the course", anchor=False)
        st.caption("Each lesson asks for your prediction, runs the experiment, and checks it against the results.")
        course_list()

    with st.container(gap="xsmall"):
        st.header("Or pick an algorithm", anchor=False)
        st.caption(
            "Click a name to start training. Its icon shows the idea, the update rule, its limits and the paper."
        )
        algorithm_map()
