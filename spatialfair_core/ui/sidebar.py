"""What surrounds every page: the choice of scene, and word of work in the background."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from spatialfair_core.errors import InputError
from spatialfair_core.names import listed
from spatialfair_core.ui import session

_WITHOUT_SCENE = ("Start here", "Glossary")


def run_with_sidebar(page: StreamlitPage) -> None:
    if page.title not in _WITHOUT_SCENE:
        with st.sidebar, session.showing_errors():
            _choose_scene()
        with st.container(), session.showing_errors():
            _say_what_changed()
    with session.showing_errors():
        page.run()
    job = session.job()
    if job and job.active and job.kind != page.title:
        with st.sidebar:
            _background_work()


def _choose_scene() -> None:
    workspace = session.workspace()
    titles = workspace.scene_titles()

    def select() -> None:
        try:
            workspace.select_scene(st.session_state["scene"])
        except InputError as error:
            st.session_state["scene-error"] = str(error)

    st.session_state["scene"] = workspace.scene_key
    st.selectbox(
        "Scene",
        titles,
        format_func=titles.__getitem__,
        key="scene",
        on_change=select,
        help="The image and labels that every page works on. Add your own on the Data page.",
    )
    if problem := st.session_state.pop("scene-error", None):
        raise InputError(problem)


def _say_what_changed() -> None:
    workspace = session.workspace()
    key = workspace.scene_key
    if changed := workspace.changed_files(key):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                session.literal(
                    f"Changed since this scene was added: {listed(changed)}. Earlier results "
                    "describe the old files, and new work reads them as they are now."
                )
            )
            st.button("Dismiss", "changed-files", on_click=workspace.accept_files, args=(key,))


@st.fragment(run_every=1)
def _background_work() -> None:
    job = session.job()
    if job is None or not job.active:
        st.rerun()
    st.progress(job.progress.share, f"{job.state.capitalize()}: {job.kind}")
