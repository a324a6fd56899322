"""A run's figures, maps and curves: live while it trains, and with a replay slider afterwards."""

import functools
from collections.abc import Sequence

import numpy as np
import streamlit as st

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import resolve_specs
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.totals import tally_batches
from spatialfair_core.metrics.units import points
from spatialfair_core.names import capitalised, listed
from spatialfair_core.presentation.figures import score_layers
from spatialfair_core.presentation.figures.curves import measures, training_curves
from spatialfair_core.presentation.figures.panels import Panel, row_of
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import Shading
from spatialfair_core.presentation.findings.wording import tested_on, watched_on
from spatialfair_core.store.run import Run
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Replay, model_names
from spatialfair_core.ui import maps, widgets
from spatialfair_core.ui.session import literal

_tested = functools.lru_cache(maxsize=8)(Run.assess)


def run_board(
    replay: Replay, labels: Layer, others: Sequence[Partitioning], run: Run | None
) -> Partitioning:
    """`others` can be shown beside the run's own partitionings. Only a finished one has a `run`.

    Live and finished runs have the same layout, so that the maps are not reloaded in between.
    The model that a run kept is shown on test pixels, and other moments on validation pixels.
    Returns the partitioning that is shown.
    """
    notices, pair, figures, chooser, curves = (st.container() for _ in range(5))
    which, how, slider = chooser.columns([3, 3, 6], vertical_alignment="bottom")
    position = len(replay.snapshots) - 1
    base_ready = run is not None or replay.snapshots[-1].moment.phase == "goal"
    if run and position:
        position = slider.select_slider(
            "Replay the run",
            range(position + 1),
            replay.kept,
            format_func=lambda at: _moment_name(replay, at),
            key=f"replay-{run.folder.name}",
            help="Drag to see the maps and figures at any moment of the training.",
        )
    if (notice := replay.config.settings.notice) and not run:
        notices.warning(notice)
    final = run if position == replay.kept else None
    with figures:
        _figures(replay, position, final, base_ready)
        pixels = (tested_on if final else watched_on)(cross_validated=replay.cross_validated)
        caption = f"Maps and figures are on {pixels}, in points."
        differs = "Final scores are on test pixels, and in small partitions can differ widely."
        st.caption(caption if final or replay.cross_validated else f"{caption} {differs}")

    config = replay.config
    choices = {p.name: p for p in resolve_specs([*config.partitionings, *others], labels.frame)}
    with which:
        name = st.selectbox(
            "Partitioning on the maps",
            choices,
            list(choices).index(first := _first_shown(config, replay.labels).name),
            key=f"shown-{first}",
            help="Scores are shown for any borders. Add more on the Partitionings page.",
            persist_state="session",
        )
    with how:
        as_change = st.toggle(
            "Show gains and losses",
            key="as-change",
            persist_state="session",
            help="Colour each partition by its change from the left map.",
        )

    shown = [choices[name]]
    if config.settings.goal == "hide" and config.target:
        # The deception lies in the pair: what the audit sees, beside what it misses.
        shown = [config.protected[-1] if shown[0] is config.target else shown[0], config.target]
    with pair:
        _maps(replay, position, final, labels, shown, fitted_scale=base_ready, as_change=as_change)
    with curves:
        widgets.chart(training_curves(replay, position), "curves")
        watched = watched_on(cross_validated=replay.cross_validated)
        start = "" if replay.repair else "The base model trains until the upright line. "
        st.caption(
            f"In points, along the run, on {watched}. {start}The dashed line is the "
            f"{_base_name(replay)}, the dot is the moment on the maps, and the green band is the "
            "loss that is allowed."
        )
    return choices[name]


def empty_board(labels: Layer, partitioning: Partitioning, *, repair: bool) -> None:
    """Before the first checkpoint. With the maps already loaded, that one shows at once."""
    _, pair, _, _, curves = (st.container() for _ in range(5))
    with pair:
        headings = map(capitalised, model_names(repair=repair))
        for index, (column, heading) in enumerate(zip(st.columns(2), headings, strict=True)):
            with column:
                st.markdown(f"**{heading}:** its scores will be drawn here")
                _score_map(
                    index,
                    labels,
                    partitioning,
                    score_layers.outline_only(partitioning),
                    [maps.layer_url(labels)],
                )
    with curves:
        widgets.chart(row_of([Panel("", [], {"visible": False}, {"visible": False})], 30), "curves")


@functools.lru_cache(maxsize=4)
def _first_shown(config: RunConfig, labels: Observations) -> Partitioning:
    """An attack's target, or the last partitioning in which most partitions have a score."""
    (totals,) = tally_batches(config.score, config.partitionings, [labels])
    scores = assess(config.score, config.partitionings, totals).partitionings
    pairs = zip(config.partitionings, scores, strict=True)
    scorable = [each for each, own in pairs if own.scored > own.left_out or each is config.target]
    return (scorable or config.partitionings)[-1]


def _figures(replay: Replay, position: int, final: Run | None, base_ready: bool) -> None:
    now, base = (replay.snapshots[at].moment for at in (position, replay.base))
    if final:
        base, now = final.final_moments
    shown = measures(replay.config)
    for column, measure in zip(st.columns(len(shown)), shown, strict=True):
        value, reference = measure.of(now), measure.of(base)
        change = 0.0
        if base_ready and value is not None and reference is not None:
            change = round(value, 3) - round(reference, 3)  # of the figures as they are shown
        title = measure.title
        if measure.names_worst and now.figures.worst:
            title = f"Lowest: {now.figures.worst.name} of {now.figures.worst.partitioning}"
        better = (change > 0) == measure.higher_is_better
        same = abs(change) < 0.0005
        verdict = "as" if same else "better than" if better else "worse than"
        rival = "earlier lowest" if measure.names_worst and base_ready else _base_name(replay)
        column.metric(
            literal(title),
            points(value),
            f"{100 * change:+z.1f}",
            "off" if same else "normal" if measure.higher_is_better else "inverse",
            delta_arrow="off",
            delta_description=f"{verdict if base_ready else 'still'} the {rival}",
            help=literal(measure.meaning),
        )


def _maps(
    replay: Replay,
    position: int,
    final: Run | None,
    labels: Layer,
    shown: list[Partitioning],
    *,
    fitted_scale: bool,
    as_change: bool,
) -> None:
    """Base beside current or, for two partitionings, both current maps above both base maps."""
    config, title = replay.config, replay.config.score.title
    pairs = [
        _tested(final, p).pairs[0] if final else BeforeAfter(*replay.compare(p, position)).pairs[0]
        for p in shown
    ]
    base_scores = np.concatenate([before.scores for before, _ in pairs])
    scale = Scale.around(base_scores, may_fall=config.settings.attacks) if fitted_scale else Scale()
    change, first = Scale.of_change(), capitalised(_base_name(replay))
    now = (
        f"{'Best' if position == replay.kept else 'Current'} {'map' if replay.repair else 'model'}"
    )
    base_maps, current_maps = [], []
    for partitioning, (before, after) in zip(shown, pairs, strict=True):
        base_maps.append((first, partitioning, before, score_layers.by_score(before, title, scale)))
        shading = (
            score_layers.by_change(before, after, title, change)
            if as_change
            else score_layers.by_score(after, title, scale)
        )
        current_maps.append((now, partitioning, after, shading))

    columns = st.columns(2)
    ordered = base_maps + current_maps if len(shown) == 1 else current_maps + base_maps
    for index, (heading, partitioning, scores, shading) in enumerate(ordered):
        is_target = partitioning is config.target
        role = "target " if is_target else "protected " if partitioning in config.protected else ""
        with columns[index % 2]:
            where = literal(f"on {role}{partitioning.name}: average gap {points(scores.m_fair)}")
            st.markdown(f"**{heading}** {where}")
            _score_map(
                index,
                labels,
                partitioning,
                shading,
                selected=config.partition if is_target else None,
            )
    legends = [
        scale.legend(f"{title} in each partition"),
        *([change.legend("Change")] if as_change else []),
    ]
    for column, legend in zip(st.columns(len(legends)), legends, strict=True):
        column.html(legend)
    if left_out := [each.name for each in pairs[-1][1].partitions if each.score is None]:
        names = listed(left_out, 50)
        st.caption(literal(f"Left out, with too few pixels to score: {names}."))


def _score_map(
    index: int,
    labels: Layer,
    partitioning: Partitioning,
    shading: Shading,
    below: Sequence[str] = (),
    selected: int | None = None,
) -> None:
    above = [maps.ground_url(labels)]
    maps.show_map(
        labels.frame,
        f"scores-{index}",
        below=below,
        partitioning=partitioning,
        shading=shading,
        above=above,
        group="run",
        height=290,
        selected=selected,
    )


def _base_name(replay: Replay) -> str:
    return model_names(repair=replay.repair)[0]


def _moment_name(replay: Replay, position: int) -> str:
    moment = replay.snapshots[position].moment
    roles = {replay.base: f": the {_base_name(replay)}", replay.kept: ": the one that was kept"}
    outside = "" if moment.within_alpha else ": outside α"
    return f"Checkpoint {position + 1}{roles.get(position, outside)}"
