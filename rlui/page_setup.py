"""The icon, style sheets and scripts of every page."""

import streamlit as st

from rlui.locations import ASSETS, ASSETS_URL

# The general ones come first, so that the others can refine them.
_STYLE_SHEETS = list(dict.fromkeys([ASSETS / "live/live.css", ASSETS / "app.css", *sorted(ASSETS.rglob("*.css"))]))


def set_up_page() -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=288)
    st.logo(str(ASSETS / "icon.svg"), size="large")
    imports = (f'@import url("{ASSETS_URL}/{sheet.relative_to(ASSETS).as_posix()}");' for sheet in _STYLE_SHEETS)
    st.html(f"<style>{''.join(imports)}</style>")
    with st.container(key="scripts"):
        scripts = (f'import("{ASSETS_URL}/{name}.js");' for name in ("clipboard", "clicks"))
        st.html(f"<script>{''.join(scripts)}</script>", unsafe_allow_javascript=True)
