"""What surrounds every page: the name, the choice of scene, and word of work in the background."""

from importlib.metadata import version

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from spatialfair_core.names import listed
from spatialfair_core.ui import address, session, subjects
from spatialfair_core.ui.inputs.scene_view import OPEN_SCENE
from spatialfair_core.ui.server.hooks import STATIC

_WITHOUT_SCENE = ("Start here", "Glossary")
_WITHOUT_FILES = (*_WITHOUT_SCENE, "Data", "Runs", "Guarantee")
_LAST_PAGE = "page"
_NAME = f"SpatialFair {version('spatialfair')}"


def run_page(page: StreamlitPage) -> None:
    last, st.session_state[_LAST_PAGE] = st.session_state.get(_LAST_PAGE), page.title
    has_scene = page.title not in _WITHOUT_SCENE
    st.set_page_config(page_title=f"{page.title} · SpatialFair")
    st.logo(str(STATIC / "name.svg"), size="large")
    st.html(STATIC / "pages.css")
    address.begin(is_new_page=last != page.title)
    session.settle_scene(linked=has_scene)
    news = st.container()
    if has_scene:
        with st.sidebar:
            _choose_scene()
        with news, session.showing_errors():
            _say_what_changed()
    with session.showing_errors():
        if last != page.title:
            subjects.adopt_finished_run()
        if page.title not in _WITHOUT_FILES and (problem := _problem_with_files()):
            st.title(page.title)
            st.error(session.literal(problem))
            link = {"view": OPEN_SCENE}
            st.page_link("pages/data.py", label="Mend it on the Data page →", query_params=link)
        else:
            page.run()
    if last is None and (unmet := address.unmet()):
        news.warning(f"The link's {listed(unmet)} is not in your workspace, so another is shown.")
    with st.sidebar:
        job = session.job()
        if job and job.active and job.kind != page.title:
            _background_work()
        st.caption(_NAME)


def _problem_with_files() -> str | None:
    workspace, key = session.workspace(), session.scene_key()
    if missing := workspace.missing_files(key):
        return f"This scene's files have moved: {listed(missing)}."
    if workspace.outdated_matching(key):
        return "This scene's files have changed, so their classes must be matched again."
    return None


def _choose_scene() -> None:
    titles, current = session.workspace().scene_titles(), session.scene_key()
    key = f"scene-{current}-{titles[current]}"
    st.selectbox(
        "Scene",
        titles,
        list(titles).index(current),
        titles.__getitem__,
        key,
        help="The image and labels that every page works on. Add your own on the Data page.",
        on_change=lambda: session.open_scene(st.session_state[key]),
    )


def _say_what_changed() -> None:
    workspace, key = session.workspace(), session.scene_key()
    if (changed := workspace.changed_files(key)) and not workspace.outdated_matching(key):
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
