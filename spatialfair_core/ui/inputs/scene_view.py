"""The scene that is open: what it holds, and how to rename, mend or delete it."""

from pathlib import Path

import streamlit as st

from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.names import listed
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.stored_scenes import (
    StoredScene,
    keep_scene,
    relocate_scene,
    rename_scene,
)
from spatialfair_core.ui import controls, layout, session, state, widgets
from spatialfair_core.ui.file_inputs import typed_path
from spatialfair_core.ui.inputs.scene_preview import describe, review, scene_details, scene_maps
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import VIEW

TAB, OPEN_SCENE = VIEW.of("data"), "This scene"


def open_scene(screen: layout.Screen) -> None:
    key, row = session.scene_key(), layout.row(screen.controls)
    with screen.board, session.showing_errors():
        if missing := session.workspace().missing_files(key):
            _ask_where(screen, missing)
        elif outdated := session.workspace().outdated_matching(key):
            _match_again(screen, outdated)
        else:
            _show(screen, session.scene())
            row.page_link("pages/partitionings.py", label="Next: choose the borders to check →")
    if key in SAMPLES:
        screen.controls.caption(SAMPLES[key].description)
        return
    with row, session.showing_errors():
        _rename_or_delete(key)


def show_kept(key: str) -> None:
    """Go to a scene that has just been added."""
    state.restore({TAB.id: OPEN_SCENE}, step=False)
    session.open_scene(key)
    st.rerun()


def _show(screen: layout.Screen, scene: Scene | ScoredMap) -> None:
    screen.lead(Lead(describe(scene), scene_figures(scene)))
    scene_maps(scene)
    with screen.details:
        scene_details(scene)


def _ask_where(screen: layout.Screen, missing: list[str]) -> None:
    screen.lead(
        Lead("This scene's files have moved. Say where they are now, and all its work returns.")
    )
    moves = {
        old: typed_path(
            controls.text(
                Choice("moved", about=old),
                session.literal(f"New path of {Path(old).name}"),
                old,
                help="Where that file is now.",
            )
        )
        for old in missing
    }
    if st.button("Use these paths", type="primary"):
        relocate_scene(session.workspace().scene_folder(session.scene_key()), moves)
        st.rerun()


def _match_again(screen: layout.Screen, stored: StoredScene) -> None:
    workspace, key = session.workspace(), session.scene_key()
    screen.notice("These files have changed since their classes were matched. Check them again.")
    folder, version = workspace.scene_folder(key), fingerprint(workspace.scene_digests(key))
    if agreed := review(screen, (screen.board, screen.tools), folder, lambda: stored, version):
        keep_scene(folder, agreed)
        st.rerun()


def _rename_or_delete(key: str) -> None:
    workspace = session.workspace()
    title = workspace.scene_titles().get(key, key)
    if name := widgets.rename_button(title, key):
        rename_scene(workspace.scene_folder(key), name)
        st.rerun()
    going = [f"{kind} ({count})" for kind, count in workspace.made_on(key).items() if count]
    consequence = (
        f"These go with it: {listed(['its uploads', *going])}. Its runs and your own files stay."
    )
    if widgets.delete_button(title, consequence, key, "Delete this scene"):
        workspace.delete_scene(key)
        st.rerun()
