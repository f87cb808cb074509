"""The front page."""

import streamlit as st

from rlui.cliff_picture import cliff_picture
from rlui.live import play_on_arrival

with st.container(key="home"):
    words, picture = st.columns([5, 6], gap="large", vertical_alignment="center")
    with words:
        st.title("Watch reinforcement learning happen", anchor=False)
        st.markdown(
            "Two agents must get past a cliff. **Q-learning** finds the shortest way. "
            "**SARSA** takes a longer one, and earns more. See why in twenty seconds."
        )
        if st.button("Watch them learn the cliff", type="primary", icon=":material/play_arrow:"):
            play_on_arrival("compare")
            st.switch_page("pages/compare.py")
    with picture:
        st.image(cliff_picture(), width="stretch")
        st.caption(
            "The exact answers. :blue[**Blue**] is best for an agent that never errs; "
            ":orange[**orange**] is best for one that moves at random one time in ten."
        )

    tabular, dqn, compare = st.columns(3, gap="medium", border=True)
    with tabular:
        st.page_link("pages/tabular.py", label="**Tables**", icon=":material/grid_on:", width="stretch")
        st.markdown(
            "From value iteration to Dyna, step by step or flat out, with the exact answer beside the learned one. "
            "Paint walls and traps while it learns."
        )
    with dqn:
        st.page_link("pages/dqn.py", label="**Deep Q-networks**", icon=":material/hub:", width="stretch")
        st.markdown(
            "From plain DQN to Rainbow, from vectors or pixels. Turn each improvement off and see what it was for, "
            "while the agent plays."
        )
    with compare:
        st.page_link("pages/compare.py", label="**Compare methods**", icon=":material/compare_arrows:", width="stretch")
        st.markdown(
            "Up to four algorithms or settings in the same world and on the same seeds, "
            "with confidence bands that tell a real difference from luck."
        )
