"""The tools of the Partitionings page. Each fills the side panel, and has its borders previewed."""

import functools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialfair_core.data.scene import Scene
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.geometry.drawings import DRAWING_RULE, resolve_drawing
from spatialfair_core.geometry.grids import MAX_FAMILY_SIDE, Grid, grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.geometry.regions import OVERLAP_RULE
from spatialfair_core.io.border_files import border_columns, read_borders
from spatialfair_core.io.vectors import SeveralLayersError
from spatialfair_core.presentation.figures.score_layers import by_name
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.scene_leads import borders_figures, scene_figures
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.shelf import Entry, Shelf
from spatialfair_core.store.stored_scenes import Upload, keep_files
from spatialfair_core.ui import controls, downloads, layout, maps, session, state, widgets
from spatialfair_core.ui.file_inputs import choose_files, forget_files, version_of
from spatialfair_core.ui.inputs import drawing_board
from spatialfair_core.ui.inputs.file_questions import about_layer
from spatialfair_core.ui.inputs.keeping import DRAW, ENTRY, TOOL, keep_form, show_kept
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import usual_borders

_FILES = Choice("border-files")
_counts = functools.lru_cache(maxsize=16)(count_by_partition)


@dataclass(frozen=True)
class Preview:
    screen: layout.Screen
    board: DeltaGenerator

    def show(
        self, sentence: str, borders: Partitioning | None, key: str = "borders", **drawing: Any
    ) -> None:
        scene = session.scene()
        labels, shading, figures = scene.labels, None, scene_figures(scene)
        if borders:
            shading = by_name(borders, counts := _counts(labels, borders))
            figures = borders_figures(counts, labels.count(), labels.noun)
        self.screen.lead(Lead(sentence, figures))
        with self.board:
            below = [maps.backdrop_url(scene)]
            maps.show_map(
                scene.frame,
                key,
                below=below,
                partitioning=borders,
                shading=shading,
                height=430,
                **drawing,
            )


def browse(preview: Preview, shelf: Shelf) -> None:
    if not (entries := shelf.entries()):
        preview.show("No borders are kept yet. Make a grid, draw, or upload some.", None)
        return
    available = shelf.by_name()
    usual = name if (name := usual_borders(available).name) in entries else controls.FIRST
    explanation = "Those that every page offers for this scene."
    entry = entries[
        controls.select(ENTRY, "Kept partitionings", list(entries), usual, help=explanation)
    ]
    shown = _choose_member(entry.name, entry.partitionings)
    preview.show(
        "A partitioning cuts the map into regions. Other borders can give another verdict, so "
        f"check several: {len(available)} are ready.",
        shown,
    )
    with layout.row():
        downloads.borders_button(shown)
        if entry.path:
            _manage(shelf, entry)
    if isinstance(session.scene(), Scene):
        st.page_link("pages/train.py", label="Next: train a fairer model →")
    else:
        st.page_link("pages/compare.py", label="Next: see who is served badly →")


def _manage(shelf: Shelf, entry: Entry) -> None:
    assert entry.path
    if entry.drawing is not None and st.button("Edit", help="Open a copy of it in Draw."):
        if shelf.draft().drawing in ([], entry.drawing):
            drawing_board.reset(shelf, entry)
        else:
            st.toast("These shapes are not kept yet. Keep or clear them first.")
        TOOL.set(DRAW)
        st.rerun()
    if name := widgets.rename_button(entry.name, entry.path.stem):
        shelf.rename(entry, name)
        state.follow_rename(entry.name, name)
        ENTRY.set(name)
        st.rerun()
    consequence = "It leaves every menu. Runs, searches and tests that used it stay as they are."
    if widgets.delete_button(entry.name, consequence, entry.path.stem):
        shelf.delete(entry)
        st.rerun()


def generate(preview: Preview, shelf: Shelf) -> None:
    with layout.row():
        rows = controls.number(Choice("rows"), "Rows", 1, 100, 4, help="Cells from top to bottom.")
        cols = controls.number(
            Choice("columns"), "Columns", 1, 100, 4, help="Cells from left to right."
        )
    family = controls.toggle(
        Choice("family"),
        "Every grid up to this size",
        help=f"From 1x2 upward, to {MAX_FAMILY_SIDE}x{MAX_FAMILY_SIDE} at most. Protecting many "
        "grids leaves less room for bias to hide between borders.",
    )
    explanation = "Moves the borders by this share of a cell, which adds a narrow row or column."
    with layout.row():
        down, right = (
            controls.slider(
                Choice(f"offset-{way}"),
                f"Offset {way}",
                0.0,
                0.95,
                0.0,
                step=0.05,
                help=explanation,
            )
            for way in ("down", "right")
        )
    size = shelf.frame, rows, cols, (down, right)
    grids = grid_family(*size) if family else [Grid(*size)]
    suggested = f"Grids up to {grids[-1].name}" if family else grids[0].name
    preview.show(
        "A grid favours nobody, but people do not live in one. Choose its size, and keep it.",
        _choose_member(suggested, grids),
    )
    if name := keep_form(shelf, suggested, grids):
        show_kept(name)


def draw(preview: Preview, shelf: Shelf) -> None:
    draft = shelf.draft().drawing
    regions = resolve_drawing(shelf.frame, "Drawing", draft)
    sentence = "Draw a cut line, a polygon or a rectangle with the buttons on the map, and keep it."
    preview.show(sentence, regions, **drawing_board.map_options(shelf, draft))
    st.markdown("Click the last point again to finish. The pencil and the bin edit and delete.")
    st.caption(DRAWING_RULE)
    if name := drawing_board.keep_or_clear(shelf, regions):
        drawing_board.reset(shelf)
        show_kept(name)


def upload(preview: Preview, shelf: Shelf) -> None:
    kinds = "GeoJSON, a shapefile (zipped, or all its parts), a GeoPackage, KML or a zone raster."
    uploads, regions = tuple(choose_files(_FILES, "Borders", kinds, local=False)), None
    st.caption(f"{OVERLAP_RULE} Ground outside every shape is not scored.")
    if uploads:
        with session.showing_errors():
            regions = _read_upload(uploads, shelf)
    if not regions:
        preview.show("Upload the borders that matter to you, such as districts or counties.", None)
        return
    preview.show(
        "These are your file's borders. If they lie where they should, keep them.", regions
    )
    if name := keep_form(shelf, regions.name, [regions]):
        forget_files(_FILES)
        show_kept(name)


def _read_upload(uploads: tuple[Path | Upload, ...], shelf: Shelf) -> Partitioning | None:
    """None while its layer is still to be chosen."""
    answers, layer, column = (
        Choice("upload", about=fingerprint(*map(version_of, uploads))),
        None,
        "",
    )
    try:
        columns = _on_upload(border_columns, uploads)
    except SeveralLayersError as question:
        if not (layer := about_layer(answers, question)):
            return None
        columns = _on_upload(border_columns, uploads, layer)
    if columns:
        column = controls.select(
            answers.part("merge-by"),
            "Name and merge by",
            {"": "One partition a shape"} | {each: each for each in columns},
            help="Shapes with the same value become one partition.",
        )
    return _on_upload(read_borders, uploads, shelf.frame, column=column or None, layer=layer)


@functools.lru_cache(maxsize=4)
def _on_upload(
    read: Callable[..., Any], uploads: tuple[Upload, ...], *more: Any, **options: Any
) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, each) for each in keep_files(Path(scratch), "borders", uploads)]
        return read(paths, *more, **options)


def _choose_member(family: str, members: Sequence[Partitioning]) -> Partitioning:
    if len(members) == 1:
        return members[0]
    by_name = {each.name: each for each in members}
    label, explanation = f"Show one of the {len(members)}", "4x2 has 4 rows and 2 columns."
    choice = Choice("member", about=family)
    return by_name[
        controls.select(choice, label, list(by_name), members[-1].name, help=explanation)
    ]
