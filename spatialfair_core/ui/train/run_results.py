"""A finished run's findings and downloads."""

from functools import partial

import streamlit as st

from spatialfair_core.data.origin import BASE_MAP, PREDICTION
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import capitalised
from spatialfair_core.presentation.findings import run_findings as findings
from spatialfair_core.presentation.findings.wording import tested_on
from spatialfair_core.presentation.reports.builder import report_run
from spatialfair_core.presentation.reports.exports import encode_run
from spatialfair_core.store import run as files
from spatialfair_core.store.run import Run
from spatialfair_core.ui import downloads, layout, session, widgets
from spatialfair_core.ui.audits import let_browser_draw
from spatialfair_core.ui.train.new_image import apply_form
from spatialfair_core.ui.train.run_board import run_board
from spatialfair_core.ui.train.run_changes import changed_pixels

_RUN_FILES = {
    BASE_MAP: ("The map before", "As it was before training for the goal, as GeoTIFF."),
    files.RECORD: ("Settings and history (JSON)", "Every setting, checkpoint and final score."),
    files.WEIGHTS: ("Weights", "The model itself, as safetensors, for PyTorch."),
    files.CORRECTION: (
        "Regional weights",
        "The part that corrects it from surroundings and place.",
    ),
}


def finished_run(screen: layout.Screen, run: Run) -> None:
    others = session.workspace().partitionings_for(run)
    shown = run_board(screen, run.replay, run.labels, others, run)
    record, has_maps = run.record, bool(session.workspace().mapping_folders(run))
    tested = tested_on(cross_validated=record.cross_validated)
    widgets.folded(f"Final scores, on {tested}", lambda: _scores(run))
    swaps = bool(run.config.relabel)
    widgets.folded("Which pixels changed", lambda: changed_pixels(run), is_open=swaps)
    what = "repair to another map" if record.scene.repaired else "model to a new image"
    widgets.folded(f"Apply this {what}", lambda: apply_form(run), is_open=has_maps)
    _downloads(run, shown)
    st.subheader("In full", anchor=False)
    if not run.base_auditor.has_judged(run.config.protected):
        let_browser_draw()
    sentences = [findings.headline(run), *findings.caveats(run)]
    st.markdown("\n".join(f"- {session.literal(each)}" for each in sentences))


def _scores(run: Run) -> None:
    record = run.record
    if not record.cross_validated:
        st.caption("Test pixels played no part in training, or in choosing the model.")
    rows = run.record.scores.rows()
    titles = {
        "partitioning": "Partitioning",
        "partition": "Partition, lowest first",
        "pixels": st.column_config.NumberColumn(capitalised(run.labels.noun), format="localized"),
        "base": capitalised(record.names[0]),
        "model": capitalised(record.names[1]),
        "change": "Change",
    }
    rows.sort(key=lambda row: (row["model"] is None, row["model"]))
    widgets.score_table(rows, titles, scores=("base", "model", "change"))


def _downloads(run: Run, shown: Partitioning) -> None:
    stem = session.file_name(run.record.scene.name, "", run.record.notice)
    with st.container(horizontal=True):
        downloads.report_button(lambda: report_run(run, [shown]), stem)
        read_map = (run.folder / PREDICTION).read_bytes
        downloads.map_buttons(
            run,
            f"{stem}-prediction",
            read_map,
            "Repaired map" if run.record.scene.repaired else "Prediction",
        )
        animate = partial(encode_run, run, ".gif", [shown])
        explanation = "The maps as they were watched, up to the model that was kept."
        downloads.button("Replay (GIF)", animate, f"{stem}-replay.gif", explanation)
        with st.popover("More files"):
            both = [*run.config.partitionings, shown]
            downloads.partition_buttons(lambda suffix: encode_run(run, suffix, both), stem)
            for name, (label, about) in _RUN_FILES.items():
                if (run.folder / name).exists():
                    downloads.button(label, (run.folder / name).read_bytes, f"{stem}-{name}", about)
            whole = partial(encode_run, run, ".zip")
            explanation = "Everything, to open on the Runs page of another computer."
            downloads.button("The whole run (zip)", whole, f"{stem}-run.zip", explanation)
