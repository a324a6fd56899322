"""The scene that is open: what it holds, and how to rename, mend or delete it."""

from pathlib import Path

import streamlit as st

from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.names import counted, listed
from spatialfair_core.presentation.figures.class_table import describe_layer, layer_key
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import scene_figures
from spatialfair_core.store.stored_scenes import relocate_scene, rename_scene
from spatialfair_core.ui import controls, layout, maps, session, state, widgets
from spatialfair_core.ui.file_inputs import typed_path
from spatialfair_core.ui.score_maps import titled_map
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import VIEW

TAB, OPEN_SCENE = VIEW.of("data"), "This scene"


def open_scene(screen: layout.Screen) -> None:
    key, row = session.scene_key(), layout.row(screen.controls)
    with screen.board, session.showing_errors():
        if missing := session.workspace().missing_files(key):
            _ask_where(screen, missing)
        else:
            _show(screen, session.scene())
            row.page_link("pages/partitionings.py", label="Next: choose the borders to check →")
    if key in SAMPLES:
        screen.controls.caption(SAMPLES[key].description)
        return
    with row, session.showing_errors():
        _rename_or_delete(key)


def scene_maps(scene: Scene | ScoredMap, height: int = 360) -> None:
    """The image or map beside its labels, and their key."""
    kind = (
        ("Image", "what the model sees") if isinstance(scene, Scene) else ("Map", "what is audited")
    )
    sides = (
        (*kind, maps.backdrop_url(scene)),
        ("Labels", "the right answers", maps.layer_url(scene.labels)),
    )
    for column, (heading, detail, url) in zip(st.columns(2, gap="xsmall"), sides, strict=True):
        with column:
            titled_map(heading, detail, scene.labels, f"data-{heading}", below=[url], height=height)
    st.html(layer_key(scene.labels))


def scene_details(scene: Scene | ScoredMap) -> None:
    frame, labels = scene.frame, scene.labels
    left, right = st.columns(2, gap="large")
    if len(labels.legend):
        right.html(describe_layer(labels)[1])
    place = frame.crs_name if frame.on_earth else "none, so it is shown as a plain pixel map"
    unscored = frame.height * frame.width - labels.pixel_count()
    facts = [*scene.notes, f"Its CRS is {place}."]
    if unscored:
        reasons = scene.masked.items() if isinstance(scene, Scene) else ()
        why = "".join(f" {reason}: {pixels:,}." for reason, pixels in reasons)
        facts.append(f"Blank in the labels, and not scored: {counted(unscored, 'pixel')}.{why}")
    left.markdown("\n".join(f"- {session.literal(each)}" for each in facts))


def describe(scene: Scene | ScoredMap) -> str:
    labels = scene.labels
    return (
        f"“{scene.name}” has {labels.count():,} labelled {labels.noun} {describe_layer(labels)[0]}."
    )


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
                Choice("moved", about=old), session.literal(f"New path of {Path(old).name}"), old
            )
        )
        for old in missing
    }
    if st.button("Use these paths", type="primary"):
        relocate_scene(session.workspace().scene_folder(session.scene_key()), moves)
        st.rerun()


def _rename_or_delete(key: str) -> None:
    workspace = session.workspace()
    title = workspace.scene_titles().get(key, key)
    if name := widgets.rename_button(title, key):
        rename_scene(workspace.scene_folder(key), name)
        st.rerun()
    going = [f"{kind} ({count})" for kind, count in workspace.made_on(key).items() if count]
    consequence = f"With it go its {listed(['uploads', *going])}. Its runs and your own files stay."
    if widgets.delete_button(title, consequence, key, "Delete this scene"):
        workspace.delete_scene(key)
        st.rerun()
