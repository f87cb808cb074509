"""The map of the algorithms, and a card for each."""

import re

import streamlit as st

from rlcore.algorithms.pairing import fits
from rlcore.core.algorithm import ALGORITHMS, Algorithm
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlui.live.opening import PLAYGROUNDS, open_in_playground, playground_of, preset_experiment
from rlui.text import plain

# A row for each kind of method, and a column for each source of data.
_ROWS = (
    ("Tabular value methods", "Discrete actions, few states", ("control", "prediction", "planning")),
    ("Value approximation", "Discrete actions, any states", ("linear", "dqn")),
    ("Policy optimisation", "Discrete or continuous actions", ("policy", "parallel")),
    ("Q-based actor-critic", "Continuous actions", ("continuous",)),
)
_COLUMNS = {
    "on-policy": ("On-policy", "Learns about the policy that it follows"),
    "off-policy": ("Off-policy", "Learns about one policy while following another"),
    "model": ("Planning", "Is given the model"),
}
_WIDTHS = [2.1, 4, 4.6, 2.2]


def show_card(name: str) -> None:
    if plugin := ALGORITHMS[name].plugin:
        _own_card(ALGORITHMS[name].summary, "algorithm", plugin.reference or name)
        return
    card = ALGORITHMS[name].card
    assert card
    st.markdown(ALGORITHMS[name].summary)
    with st.container(horizontal=True, horizontal_alignment="center", gap=None):
        for equation in re.split(r"\\q?quad", card.update):  # on a narrow screen, each has its own line
            st.latex(equation, width="content")
    st.markdown(f"**When it fails.** {card.fails}")
    st.caption(card.paper)


def algorithm_map() -> None:
    """An algorithm's name starts it in its playground. The icon beside the name opens its card."""
    with st.container(key="algorithm-map", gap="xsmall"):
        for column, (title, meaning) in zip(st.columns(_WIDTHS)[1:], _COLUMNS.values(), strict=True):
            column.markdown(f"**{title}**  \n:small[{meaning}]")
        for title, actions, families in _ROWS:
            heading, *cells = st.columns(_WIDTHS, vertical_alignment="center")
            heading.markdown(f"**{title}**  \n:small[{actions}]")
            for cell, source in zip(cells, _COLUMNS, strict=True):
                with cell.container(horizontal=True, gap="xsmall", key=f"map-{source}-{families[0]}"):
                    for name, algorithm in ALGORITHMS.items():
                        if algorithm.family in families and algorithm.learns_from == source:
                            _entry(name, algorithm)
        if own_algorithms() or own_environments():
            heading, cell = st.columns([_WIDTHS[0], sum(_WIDTHS[1:])], vertical_alignment="center")
            heading.markdown("**Your own**  \n:small[From the command line]")
            with cell.container(horizontal=True, gap="xsmall", key="map-own"):
                for name in own_algorithms():
                    _entry(name, ALGORITHMS[name])
                for name in own_environments():
                    _own_environment(name)


def _own_environment(environment: str) -> None:
    chip = st.container(horizontal=True, gap=None, width="content", key=f"entry-env-{environment}")
    if chip.button(plain(ENVIRONMENTS[environment].title), key=f"open-env-{environment}", type="tertiary"):
        usual = [page.algorithm for page in sorted(PLAYGROUNDS, key=lambda page: "continuous" not in page.families)]
        algorithm = next(name for name in [*own_algorithms(), *usual, *ALGORITHMS] if fits(name, environment))
        open_in_playground(preset_experiment(algorithm, environment))
    with chip.popover(f"About {plain(environment)}", icon=":material/info:", type="tertiary"):
        _own_card(ENVIRONMENTS[environment].summary, "environment", ENVIRONMENTS[environment].reference)


def _own_card(summary: str, kind: str, reference: str) -> None:
    st.markdown(plain(summary))
    st.caption(f"Your own {kind}. After editing it, start the app again.")
    st.code(reference, language=None, wrap_lines=True)


def _showing_environment(name: str, algorithm: Algorithm) -> str:
    if algorithm.plugin:
        return next(
            environment
            for environment in [*own_environments(), *(page.usual_environment for page in PLAYGROUNDS)]
            if fits(name, environment)
        )
    return algorithm.shown_in or playground_of(name).usual_environment


def _entry(name: str, algorithm: Algorithm) -> None:
    with st.container(horizontal=True, gap=None, width="content", key=f"entry-{name}"):
        if st.button(plain(algorithm.title), key=f"open-{name}", type="tertiary"):
            open_in_playground(preset_experiment(name, _showing_environment(name, algorithm)))
        with st.popover(f"About {algorithm.title}", icon=":material/info:", type="tertiary"):
            show_card(name)
