"""The dashboard. Start it with `spatialfair`, or with `streamlit run app.py`."""

import streamlit as st

from spatialfair_core.ui import sidebar
from spatialfair_core.ui.server import hooks

PAGES = {
    "start": "Start here",
    "data": "Data",
    "partitionings": "Partitionings",
    "train": "Train",
    "compare": "Compare",
    "gerrymander": "Gerrymander",
    "guarantee": "Guarantee",
    "methods": "Compare methods",
    "runs": "Runs",
    "glossary": "Glossary",
}


def shell() -> None:
    st.set_page_config(
        page_title="SpatialFair", page_icon=hooks.ICON, layout="wide", initial_sidebar_state=230
    )
    page = st.navigation(
        [st.Page(f"pages/{name}.py", title=title) for name, title in PAGES.items()]
    )
    sidebar.run_with_sidebar(page)


app = st.App(shell, routes=hooks.routes(), middleware=hooks.middleware(), lifespan=hooks.lifespan)
