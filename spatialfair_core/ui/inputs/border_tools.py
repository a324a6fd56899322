"""The tools of the Partitionings page. Each fills a side panel, and draws its map in `board`."""

import functools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.drawings import DRAWING_RULE, resolve_drawing
from spatialfair_core.geometry.grids import MAX_FAMILY_SIDE, Grid, grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.geometry.regions import OVERLAP_RULE
from spatialfair_core.io.border_files import border_columns, read_borders
from spatialfair_core.metrics.metric import MIN_SUPPORT
from spatialfair_core.presentation.figures.score_layers import by_name
from spatialfair_core.store.shelf import MAX_NAME_LENGTH, Draft, Entry, Features, Shelf
from spatialfair_core.store.stored_scenes import Upload, keep_files
from spatialfair_core.ui import downloads, maps, session
from spatialfair_core.ui.file_inputs import choose_files

TOOL = "border-tool"
_CHOSEN, _BOARD, _PROBLEM = "kept-entry", "drawing-board", "keep-problem"


def browse(scene: Scene | ScoredMap, shelf: Shelf, board: DeltaGenerator) -> None:
    entries = shelf.entries()
    if not entries:
        st.info("Nothing is kept yet. Make a grid, draw, or upload borders.")
        return
    entry = entries[
        st.selectbox(
            "Kept partitionings",
            entries,
            key=_CHOSEN,
            persist_state="session",
            help="Those that every page offers for this scene.",
        )
    ]
    shown = _choose_member(entry.partitionings)
    _preview(scene, shown, board)
    with st.container(horizontal=True):
        downloads.borders_button(shown)
        if entry.drawing is not None:
            st.button("Edit", on_click=_edit, args=(shelf, entry), help="Open it in Draw.")
        consequence = "Finished runs keep their own copy."
        if entry.path and session.delete_button(entry.name, consequence, entry.path.stem):
            shelf.delete(entry)
            st.rerun()
    if entry.path:
        _keep_form(shelf, entry.name, entry.partitionings, entry.drawing, entry, "Rename")
    if isinstance(scene, Scene):
        st.page_link("pages/train.py", label="Next: train a fairer model →")
    else:
        st.page_link("pages/compare.py", label="Next: see who is served badly →")


def generate(scene: Scene | ScoredMap, shelf: Shelf, board: DeltaGenerator) -> None:
    left, right = st.columns(2)
    rows = left.number_input("Rows", 1, 100, 4, help="Cells from top to bottom.")
    cols = right.number_input("Columns", 1, 100, 4, help="Cells from left to right.")
    family = st.toggle(
        "Every grid up to this size",
        help=f"From 1x2 upward, to {MAX_FAMILY_SIDE}x{MAX_FAMILY_SIDE} at most. Protecting many "
        "grids leaves less room for bias to hide between borders.",
    )
    left, right = st.columns(2)
    shift_help = "Moves the borders by this share of a cell, which adds a narrow row or column."
    offset = (
        left.slider("Offset down", 0.0, 0.95, 0.0, 0.05, help=shift_help),
        right.slider("Offset right", 0.0, 0.95, 0.0, 0.05, help=shift_help),
    )
    size = scene.frame, rows, cols, offset
    grids = grid_family(*size) if family else [Grid(*size)]
    _preview(scene, _choose_member(grids), board)
    _keep_form(shelf, f"Grids up to {grids[-1].name}" if family else grids[0].name, grids)


def draw(scene: Scene | ScoredMap, shelf: Shelf, board: DeltaGenerator) -> None:
    draft = (kept := shelf.draft()).drawing
    editing = shelf.entries().get(kept.editing) if draft else None
    regions = resolve_drawing(scene.frame, "Drawing", draft)
    st.markdown(
        "Draw a cut line, a polygon or a rectangle with the buttons on the map. Click the last "
        "point again to finish. The pencil and the bin edit and delete."
    )
    st.caption(DRAWING_RULE)
    _preview(scene, regions, board, **drawing_board(shelf, draft))
    _keep_form(shelf, editing.name if editing else "My drawing", [regions], draft, editing)
    clear_button(shelf, draft)


def drawing_board(shelf: Shelf, draft: Features) -> dict[str, Any]:
    """The arguments that make a map the scene's drawing board."""
    key = _board_key(shelf)

    def save(drawing: Features) -> None:
        if key == _board_key(shelf):  # or it is a late word from a map that has been replaced
            shelf.save_draft(Draft(drawing, shelf.draft().editing if drawing else ""))

    return {"key": key, "draft": draft, "on_draw": save}


def _board_key(shelf: Shelf) -> str:
    """A new key reloads the map, which is how shapes that it did not draw itself get onto it."""
    return f"drawing-{shelf.folder.name}-{st.session_state.get(_BOARD, 0)}"


def clear_button(shelf: Shelf, draft: Features) -> None:
    key = _board_key(shelf)
    if draft and session.delete_button("every shape on the map", "", key, "Clear the map"):
        _reset_board(shelf, [], "")
        st.rerun()


def upload(scene: Scene | ScoredMap, shelf: Shelf, board: DeltaGenerator) -> None:
    kinds = "GeoJSON, a shapefile (zipped, or all its parts), a GeoPackage, KML or a zone raster."
    uploads = tuple(choose_files("Borders", kinds, local=False))
    st.caption(f"{OVERLAP_RULE} Ground outside every shape is not scored.")
    regions = None
    if uploads:
        with session.showing_errors():
            column = None
            if columns := _on_upload(border_columns, uploads):
                column = st.selectbox(
                    "Name and merge by",
                    columns,
                    None,
                    placeholder="One partition a shape",
                    help="Shapes with the same value become one partition.",
                )
            regions = _on_upload(read_borders, uploads, scene.frame, column=column)
    _preview(scene, regions, board)
    if regions:
        _keep_form(shelf, regions.name, [regions])


@functools.lru_cache(maxsize=4)
def _on_upload(
    read: Callable[..., Any], uploads: tuple[Upload, ...], *more: Any, **options: Any
) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, each) for each in keep_files(Path(scratch), "borders", uploads)]
        return read(paths, *more, **options)


def _choose_member(members: Sequence[Partitioning]) -> Partitioning:
    by_name = {each.name: each for each in members}
    if len(members) == 1:
        return members[0]
    return by_name[
        st.selectbox(
            f"Show one of the {len(members)}",
            by_name,
            len(members) - 1,
            help="4x2 has 4 rows and 2 columns.",
        )
    ]


def _preview(
    scene: Scene | ScoredMap,
    shown: Partitioning | None,
    board: DeltaGenerator,
    key: str = "borders",
    **drawing: Any,
) -> None:
    pixels = count_by_partition(scene.labels, shown) if shown else None
    with board:
        maps.show_map(
            scene.frame,
            key,
            below=[maps.backdrop_url(scene)],
            partitioning=shown,
            shading=by_name(shown, pixels) if shown and pixels is not None else None,
            height=440,
            **drawing,
        )
        if pixels is not None:
            small = int((pixels < MIN_SUPPORT).sum())
            st.caption(
                f"{len(pixels):,} {'partition' if len(pixels) == 1 else 'partitions'}, covering "
                f"{pixels.sum() / scene.labels.count():.1%} of the labelled pixels."
                + (f" {small:,} with under {MIN_SUPPORT} will not be scored." if small else "")
            )


def _keep_form(
    shelf: Shelf,
    suggested: str,
    partitionings: Sequence[Partitioning],
    drawing: Features | None = None,
    replacing: Entry | None = None,
    verb: str = "Keep",
) -> None:
    key = f"{verb}-{suggested}"

    def keep() -> None:
        try:
            name = shelf.keep(st.session_state[key], partitionings, drawing, replacing=replacing)
        except InputError as error:
            st.session_state[_PROBLEM] = str(error)
            return
        if st.session_state[TOOL] == "Draw":
            _reset_board(shelf, [], "")
        st.session_state.update({TOOL: "Kept", _CHOSEN: name})

    with (
        st.form(f"form-{verb}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            "Name",
            suggested[:MAX_NAME_LENGTH],
            MAX_NAME_LENGTH,
            key,
            help="What the other pages will call it.",
        )
        st.form_submit_button(
            verb, on_click=keep, type="primary" if verb == "Keep" else "secondary"
        )
    if problem := st.session_state.pop(_PROBLEM, None):
        st.error(session.literal(problem))


def _edit(shelf: Shelf, entry: Entry) -> None:
    if (draft := shelf.draft().drawing) and draft != entry.drawing:
        st.session_state[_PROBLEM] = "These shapes are not kept yet. Keep or clear them first."
    else:
        _reset_board(shelf, entry.drawing or [], entry.name)
    st.session_state[TOOL] = "Draw"


def _reset_board(shelf: Shelf, drawing: Features, editing: str) -> None:
    shelf.save_draft(Draft(drawing, editing))
    st.session_state[_BOARD] = st.session_state.get(_BOARD, 0) + 1
