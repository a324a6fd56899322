"""A run's finding, maps and curves: live while it trains, and with a replay slider afterwards."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import resolve_specs
from spatialfair_core.metrics.assessment import PartitioningScores, assess
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.totals import tally_batches
from spatialfair_core.names import capitalised, listed
from spatialfair_core.presentation.figures.curves import training_curves
from spatialfair_core.presentation.figures.map_images import error_key
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import outline_only
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.run_findings import alerts
from spatialfair_core.presentation.findings.run_leads import attack_lead, change_lead, model_lead
from spatialfair_core.presentation.findings.wording import tested_on, watched_on
from spatialfair_core.store.run import Run
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Replay, model_names
from spatialfair_core.ui import controls, layout, maps, session, widgets
from spatialfair_core.ui.close_up import Picker
from spatialfair_core.ui.scene_board import RUN_MAPS
from spatialfair_core.ui.score_maps import change_maps, score_map, titled_map
from spatialfair_core.ui.state import Choice
from spatialfair_core.ui.subjects import BORDERS, choose_borders, usual_borders

_MOMENT = Choice("moment")
_tested = functools.lru_cache(maxsize=16)(Run.assess)


@dataclass(frozen=True)
class _Moment:
    """One checkpoint of a run. The model that a finished run kept is `final`, and is shown on test
    pixels. All others are shown on validation pixels.
    """

    replay: Replay
    position: int
    final: Run | None

    @property
    def has_two_models(self) -> bool:
        if self.final:
            return self.replay.kept != self.replay.base
        return self.replay.config.settings.goal != "none"

    def scores(self, borders: Partitioning) -> tuple[PartitioningScores, PartitioningScores]:
        if self.final:
            return _tested(self.final, borders).pairs[0]
        return BeforeAfter(*self.replay.compare(borders, self.position)).pairs[0]


def run_board(
    screen: layout.Screen,
    replay: Replay,
    labels: Layer,
    others: Sequence[Partitioning],
    run: Run | None,
) -> Partitioning:
    """`others` can be shown beside the run's own partitionings. Only a finished one has a `run`.

    Live and finished runs have the same layout, so that the maps are not reloaded in between.
    Returns the partitioning that is shown.
    """
    config, pictures, row = replay.config, screen.board.container(), layout.row(screen.board)
    available = {p.name: p for p in resolve_specs([*others, *config.partitionings], labels.frame)}
    with screen.tools:
        usual = _first_shown(config, replay.labels, tuple(available.values()))
        choice = BORDERS.of(config.target.name) if config.target else BORDERS
        borders = choose_borders(available, choice, usual, label_visibility="collapsed", width=170)
    with row:
        position = _choose_moment(replay, run) if run else len(replay.snapshots) - 1
    moment = _Moment(replay, position, run if position == replay.kept else None)
    picker, pair = Picker([borders] if run else [], run), moment.scores(borders)
    screen.notice(
        " ".join([*filter(None, [config.settings.notice]), *(alerts(run) if run else ())])
    )
    lead = _lead(moment, pair, borders, picker.index_in(borders))
    if not moment.final and replay.snapshots[position].moment.phase == "goal":
        when = f"Checkpoint {position + 1}" if run else "So far"
        lead = replace(lead, sentence=f"{when}: {lead.sentence}")
    screen.lead(lead)
    options = (
        picker.map_options(borders) if moment.final else {"selected": picker.index_in(borders)}
    )
    if borders == config.target and options["selected"] is None:
        options["selected"] = config.partition
    with pictures:
        _maps(moment, labels, borders, pair, RUN_MAPS, options)
        st.caption(session.literal(_caption(moment, pair[1])))
    if run and moment.final:
        with row:
            picker.menu()
        workspace = session.workspace()
        key = workspace.scene_key_of(run)
        picker.close_up(lambda: run.auditor, workspace.scene(key) if key else None)
    if config.settings.goal == "hide" and borders == config.target:
        # The deception lies in the pair: what the audit sees, beside what it misses.
        audited = config.protected[-1]
        st.subheader(session.literal(f"What the audit sees on {audited.name}"), anchor=False)
        _maps(moment, labels, audited, moment.scores(audited), "audited", {})
    widgets.folded("Along the run", lambda: _curves(replay, position), is_open=not moment.final)
    return borders


@functools.lru_cache(maxsize=16)
def _first_shown(
    config: RunConfig, labels: Observations, available: tuple[Partitioning, ...]
) -> Partitioning:
    """An attack's target; or else real places, or the finest grid, where most have a score."""
    if config.target:
        return config.target
    usual = usual_borders({each.name: each for each in available})
    candidates = [*config.protected, *([] if isinstance(usual, Grid) else [usual])]
    candidates = resolve_specs(candidates, usual.frame)
    (totals,) = tally_batches(config.score, candidates, [labels])
    pairs = zip(candidates, assess(config.score, candidates, totals).partitionings, strict=True)
    return ([each for each, own in pairs if own.scored > own.left_out] or candidates)[-1]


def _choose_moment(replay: Replay, run: Run) -> int:
    choice, last = _MOMENT.of(run.folder.parent.name, run.folder.name), len(replay.snapshots)
    if last == 1:
        return 0
    explanation = (
        f"Drag to any checkpoint. Number {replay.base + 1} is the {_base_name(replay)}, and "
        f"{replay.kept + 1} the one that was kept."
    )
    position = (
        controls.slider(choice, "Replay the run", 1, last, replay.kept + 1, help=explanation) - 1
    )
    if position != replay.kept:
        st.button("Back to the result", on_click=choice.set, args=(None,))
    return position


def _lead(
    moment: _Moment,
    pair: tuple[PartitioningScores, PartitioningScores],
    borders: Partitioning,
    picked: int | None,
) -> Lead:
    replay, config = moment.replay, moment.replay.config
    name = f"The {_base_name(replay)}"
    base, now = (replay.snapshots[at].moment for at in (replay.base, moment.position))
    if moment.final:
        base, now = moment.final.final_moments
    if not moment.final and now.phase == "base":
        return model_lead(
            name if replay.repair else "Still learning, the base model",
            pair[1],
            borders,
            config.score,
        )
    if not moment.has_two_models:
        lead = model_lead(name, pair[1], borders, config.score)
        if config.settings.goal == "none" or not moment.final:
            return lead
        why = "The run was stopped" if moment.final.record.stopped else "Nothing better was found"
        return replace(lead, sentence=f"{why}, so nothing changed. {lead.sentence}")
    if config.target:
        return attack_lead(config, base, now)
    return change_lead(*pair, borders, config.score, picked)


def _maps(
    moment: _Moment,
    labels: Layer,
    borders: Partitioning,
    pair: tuple[PartitioningScores, PartitioningScores],
    key: str,
    options: dict,
) -> None:
    score, scores = moment.replay.config.score, pair[1]
    if moment.has_two_models:
        change_maps(("Before", "Now"), labels, borders, pair, score, key, **options)
        return
    scale = Scale.around(scores.overall, scores.scores)
    left, right = st.columns(2, gap="xsmall")
    with left:
        heading = capitalised(_base_name(moment.replay))
        score_map(heading, labels, borders, scores, score.title, scale, f"{key}-0", **options)
    with right:
        heading, detail, picture = "Labels", "the right answers", maps.layer_url(labels)
        if moment.final:
            heading, detail = "Errors", error_key(score)
            picture = maps.errors_url(moment.final.auditor)
        outlined = {"partitioning": borders, "shading": outline_only(borders)}
        titled_map(heading, detail, labels, f"{key}-1", below=[picture], **outlined, **options)
    st.html(scale.legend(score.title))


def _caption(moment: _Moment, scores: PartitioningScores) -> str:
    crossed = moment.replay.cross_validated
    parts = [f"On {(tested_on if moment.final else watched_on)(cross_validated=crossed)}."]
    if not moment.final:
        own = moment.replay.snapshots[moment.position].moment
        outside = (
            "" if own.within_alpha or own.phase == "base" else ", which was not surely within α"
        )
        parts.append(f"This is checkpoint {moment.position + 1}{outside}.")
    if not (moment.final or crossed):
        parts.append("The result is on test pixels, and in small partitions can differ widely.")
    if left_out := [each.name for each in scores.partitions if each.score is None and each.pixels]:
        parts.append(f"Too small to score: {listed(left_out, 4)}.")
    return " ".join(parts)


def _curves(replay: Replay, position: int) -> None:
    widgets.charts(training_curves(replay, position), "curves")
    start = "" if replay.repair else "The base model trains until the upright line. "
    band = "" if replay.config.settings.repairs else " The green band is the loss that is allowed."
    st.caption(
        f"In points, over the protected partitionings, on "
        f"{watched_on(cross_validated=replay.cross_validated)}. {start}The dashed line is the "
        f"{_base_name(replay)}, and the dot is the moment on the maps.{band}"
    )


def _base_name(replay: Replay) -> str:
    return model_names(repair=replay.repair)[0]
