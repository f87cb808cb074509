"""The map of the algorithms, and a card for each."""

import re
import tomllib

import streamlit as st

from rlcore.envs.pairing import fits
from rlcore.own.catalogue import own_algorithms, own_worlds
from rlcore.spec.algorithms import ALGORITHMS, Algorithm
from rlcore.spec.worlds import WORLDS
from rlui.locations import ASSETS
from rlui.opening import PLAYGROUNDS, open_in_playground, playground_of, preset_experiment
from rlui.text import plain

CARDS = tomllib.loads((ASSETS / "algorithms.toml").read_text(encoding="utf-8"))

# Rows by what is learned, for which actions; columns by whose experience it is learned from.
_ROWS = (
    ("Values, in a table", "Discrete actions, few states", ("control", "prediction", "planning")),
    ("Values, approximated", "Discrete actions, any states", ("linear", "dqn")),
    ("A policy", "Discrete or continuous actions", ("policy", "parallel")),
    ("A policy, from Q's slope", "Continuous actions", ("continuous",)),
)
_COLUMNS = {
    "on-policy": ("On-policy", "Learns about the policy that it follows"),
    "off-policy": ("Off-policy", "Learns about one policy while following another"),
    "model": ("From the model", "Is given the rules, and plans"),
}
# Where an algorithm, or a family, shows its point better than in the world that its page opens on.
_SHOWN_IN = {
    "double-q-learning": "maximisation-bias",
    "dyna-q": "dyna-maze",
    "prioritized-sweeping": "dyna-maze",
    "monte-carlo": "Blackjack-v1",
    "prediction": "random-walk",
    "planning": "maze",
    "linear": "MountainCar-v0",
    "dpg": "puck",
}
_WIDTHS = [2.1, 4, 4.6, 2.2]


def show_card(name: str) -> None:
    if student := ALGORITHMS[name].student:
        _own_card(ALGORITHMS[name].summary, "algorithm", student.reference or name)
        return
    card = CARDS[name]
    st.markdown(ALGORITHMS[name].summary)
    with st.container(horizontal=True, horizontal_alignment="center", gap=None):
        for equation in re.split(r"\\q?quad", card["update"]):  # on a narrow screen, each has its own line
            st.latex(equation, width="content")
    st.markdown(f"**When it fails.** {card['fails']}")
    st.caption(card["paper"])


def algorithm_map() -> None:
    """An algorithm's name starts it in its playground. The mark beside the name opens its card."""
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
        if own_algorithms() or own_worlds():
            heading, cell = st.columns([_WIDTHS[0], sum(_WIDTHS[1:])], vertical_alignment="center")
            heading.markdown("**Your own**  \n:small[From the command line]")
            with cell.container(horizontal=True, gap="xsmall", key="map-own"):
                for name in own_algorithms():
                    _entry(name, ALGORITHMS[name])
                for name in own_worlds():
                    _own_world(name)


def _own_world(world: str) -> None:
    chip = st.container(horizontal=True, gap=None, width="content", key=f"entry-world-{world}")
    if chip.button(plain(WORLDS[world].title), key=f"open-world-{world}", type="tertiary"):
        usual = [page.algorithm for page in sorted(PLAYGROUNDS, key=lambda page: "continuous" not in page.families)]
        algorithm = next(name for name in [*own_algorithms(), *usual, *ALGORITHMS] if fits(name, world))
        open_in_playground(preset_experiment(algorithm, world))
    with chip.popover(f"About {plain(world)}", icon=":material/info:", type="tertiary"):
        _own_card(WORLDS[world].summary, "environment", WORLDS[world].reference)


def _own_card(summary: str, kind: str, reference: str) -> None:
    st.markdown(plain(summary))
    st.caption(f"Your own {kind}. After editing it, start the app again.")
    st.code(reference, language=None, wrap_lines=True)


def _showing_world(name: str, algorithm: Algorithm) -> str:
    if algorithm.student:
        return next(
            world for world in [*own_worlds(), *(page.usual_world for page in PLAYGROUNDS)] if fits(name, world)
        )
    return _SHOWN_IN.get(name) or _SHOWN_IN.get(algorithm.family) or playground_of(name).usual_world


def _entry(name: str, algorithm: Algorithm) -> None:
    with st.container(horizontal=True, gap=None, width="content", key=f"entry-{name}"):
        if st.button(plain(algorithm.title), key=f"open-{name}", type="tertiary"):
            open_in_playground(preset_experiment(name, _showing_world(name, algorithm)))
        with st.popover(f"About {algorithm.title}", icon=":material/info:", type="tertiary"):
            show_card(name)
