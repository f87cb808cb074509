"""A page's experiment as a link, a file or a script, and the way to open such a file."""

import streamlit as st

from rlcore.core.mdp import Mdp
from rlcore.storage.sharing import MAX_BYTES, from_toml, to_link, to_python, to_toml
from rlcore.storage.stored_mdps import is_large
from rlui.live.links import PARAMETER
from rlui.live.opening import open_in_playground
from rlui.live.view import page_runner
from rlui.text import show_problem


@st.fragment
def share_menu(page: str) -> None:
    if st.button("Share", key=f"{page}.share", icon=":material/link:", width="stretch"):
        _dialog(page)


@st.dialog("Share", width="medium")
def _dialog(page: str) -> None:
    link_tab, file_tab, python_tab, open_tab = st.tabs(["Link", "File", "Show as Python", "Open a file"])
    with open_tab:
        limit = MAX_BYTES // 1_000_000
        if file := st.file_uploader("An experiment file", ["toml", "txt"], max_upload_size=limit):
            try:
                open_in_playground(from_toml(file.getvalue(), mdp_source=_shown_mdp(page)), play=False, preferred=page)
            except ValueError as error:
                show_problem(str(error))
    try:
        experiment = page_runner(page).ask(lambda session: session.run.experiment)
    except ValueError as error:
        with link_tab:
            show_problem(str(error))
        return
    with link_tab:
        if link := to_link(experiment):
            st.markdown("The address bar holds this experiment, with all that you changed while it ran.")
            st.code(f"{st.context.url}?{PARAMETER}={link}", language=None)
            st.caption(
                "It opens on any server, after that server's own address. Tabular methods give the same numbers there. "
                "Neural networks may not, since another processor rounds differently."
            )
        else:
            st.info("This experiment is too large for a link. Share it as a file.")
            _download(to_toml(experiment), "experiment.toml", "in place of a link")
    with file_tab:
        st.markdown("Open it here, or run it without a browser: `rlcore run experiment.toml`")
        if is_large(experiment.env):
            st.info(
                "This MDP is too large to be written into the file, which only names it. Pass on its own file too, "
                "and keep the two in one folder. A saved run holds everything in one file."
            )
        _show(to_toml(experiment), "toml", "experiment.toml")
    with python_tab:
        st.markdown("This script gives the same numbers.")
        _show(to_python(experiment), "python", "experiment.py")


def _shown_mdp(page: str) -> Mdp | None:
    session = page_runner(page).session
    return env if session and isinstance(env := session.requested.env, Mdp) else None


def _show(text: str, language: str, name: str) -> None:
    st.code(text, language, height=320 if text.count("\n") > 14 else "content")
    _download(text, name, language)


def _download(text: str, name: str, key: str) -> None:
    st.download_button(f"Download {name}", text, name, key=key, on_click="ignore", icon=":material/download:")
