"""The dashboard. Start it with `spatialfair`, or with `streamlit run app.py`."""

import streamlit as st

from spatialfair_core.ui.server import hooks
from spatialfair_core.ui.shell import run_page

PAGES = {
    "Learn": {"start": "Start here", "glossary": "Glossary"},
    "Set up": {"data": "Data", "partitionings": "Partitionings"},
    "Audit": {"compare": "Compare", "gerrymander": "Gerrymander"},
    "Improve": {"train": "Train", "methods": "Compare methods", "guarantee": "Guarantee"},
    "Saved": {"runs": "Runs"},
}


def shell() -> None:
    st.set_page_config(page_icon=hooks.ICON, layout="wide", initial_sidebar_state=225)
    groups = {
        group: [st.Page(f"pages/{name}.py", title=title) for name, title in pages.items()]
        for group, pages in PAGES.items()
    }
    run_page(st.navigation(groups, expanded=True))


app = st.App(shell, routes=hooks.routes(), middleware=hooks.middleware(), lifespan=hooks.lifespan)
