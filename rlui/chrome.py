"""What every page has around it."""

import streamlit as st

from rlui.locations import ASSETS, ASSETS_URL


def set_up_page() -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=288)
    st.logo(str(ASSETS / "icon.svg"), size="large")
    st.html(f'<style>@import url("{ASSETS_URL}/app.css");</style>')
