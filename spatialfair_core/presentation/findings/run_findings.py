"""What a run did, in plain sentences. Scores are given in points, from 0 to 100."""

from collections.abc import Sequence

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES
from spatialfair_core.data.fills import likely_fills
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.sampling_units import FIELDS, units_title
from spatialfair_core.data.scored_map import FINISHED_MAP
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.fill_values import Meaning
from spatialfair_core.metrics.changes import NOTABLE, BeforeAfter
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.units import points
from spatialfair_core.names import listed
from spatialfair_core.presentation.findings.audit_findings import worst_finding
from spatialfair_core.presentation.findings.repair_findings import repair_notes
from spatialfair_core.presentation.findings.wording import moved, notable_change, place, tested_on
from spatialfair_core.store.run import Run, RunRecord
from spatialfair_core.training.searched_borders import NAMED_SPLIT
from spatialfair_core.training.settings import Settings

_NOTABLE_SHARE = 0.1
_LEAST_HARM = 0.002


def headline(run: Run, borders: Sequence[Partitioning] = ()) -> str:
    """On test pixels: what changed, who gained and who lost.

    `borders` are by default an attack's target, or the protected partitionings.
    """
    record, title = run.record, run.config.score.title
    scores = run.assess(borders) if borders else record.scores.target or record.scores.protected
    base = scores.base
    only = base.partitionings[0].name if len(base.partitionings) == 1 else None
    over = only or f"the {len(base.partitionings)} protected partitionings"
    opening = f"On {tested_on(cross_validated=record.cross_validated)}, over {over}"
    if base.worst is None:
        return f"{opening}, no partition has enough pixels to be scored."
    if record.kept == record.base:
        sentence = (
            f"{opening}, the {record.names[0]} scores {points(base.overall)} in {title}, with an "
            f"average gap of {points(base.m_fair)} points."
        )
        return (
            f"{sentence} {worst_finding(run.audit)}".strip() if scores is run.scores else sentence
        )
    if record.scores.target is scores and run.config.partition is not None:
        overall = moved(base.overall, scores.model.overall)
        return f"On test pixels, {_local_harm(run, scores)}, while overall {title} {overall}."
    changes = gains_and_losses(scores, run.config.score, borders or run.config.partitionings)
    return f"{opening}, {changes}"


def gains_and_losses(scores: BeforeAfter, score: Metric, borders: Sequence[Partitioning]) -> str:
    """The end of a sentence: what changed between two models, who gained and who lost."""
    base, model, unit = scores.base, scores.model, score.unit
    only = base.partitionings[0].name if len(base.partitionings) == 1 else None
    if base.worst is None:
        return "no partition has enough pixels to be scored."
    rows = sorted(
        (row for row in scores.rows() if row["change"] is not None),
        key=lambda row: unit.sign * row["change"],
    )
    by_name = {each.name: each for each in borders}
    sides, (least, amount) = [], notable_change(base.overall, unit)
    for verb, sign, extreme in (
        (f"gained {amount} or more", 1, rows[-1]),
        ("lost as much", -1, rows[0]),
    ):
        count = sum(sign * unit.sign * row["change"] >= least for row in rows)
        where = place(extreme["partition"], by_name[extreme["partitioning"]], bool(only))
        most = f", led by {where} with {unit.format(extreme['change'], signed=True)}"
        sides.append(f"{count} {verb}{most}" if count else f"none {verb}")
    return (
        f"the average gap {moved(base.m_fair, model.m_fair, unit, as_amount=True)} and overall "
        f"{score.title} {moved(base.overall, model.overall, unit)}: of {len(rows)} partitions, "
        f"{sides[0]}; {sides[1]}."
    )


def run_title(record: RunRecord) -> str:
    """For a menu: what tells one run from another. The usual score, split and seed go unsaid."""
    settings, usual = record.settings, Settings()
    trained = settings.goal != "none"
    protected = record.scores.protected.base.partitionings
    parts = [
        f"{record.created.astimezone():%d %b, %H:%M}",
        "Repaired map" if record.scene.repaired else GOAL_TITLES[settings.goal],
        trained and settings.method != "auto" and METHOD_TITLES[settings.method],
        settings.method == "regional" and not settings.place and "blind to place",
        trained and f"α {100 * settings.alpha:g}",
        trained and (protected[0].name if len(protected) == 1 else f"{len(protected)} protected"),
        settings.score != usual.score and settings.score,
        settings.split != usual.split and f"{settings.split} split",
        settings.effort != usual.effort and f"effort {settings.effort:g}",
        settings.seed != usual.seed and f"seed {settings.seed}",
        record.stopped and "stopped",
    ]
    return " · ".join(part for part in parts if part)


def alerts(run: Run) -> list[str]:
    """Where a run did not do what it set out to."""
    record, notes = run.record, []
    in_base, target = record.history[-1].phase == "base", record.scores.target
    if record.stopped:
        kept = (
            "before its base model had converged" if in_base else "and kept its best model so far"
        )
        notes.append(f"The run was stopped early, {kept}.")
    if target and in_base:
        notes.append("The attack had not begun.")
    elif target and _harm(run, target) < _LEAST_HARM:
        fewer = ", or fewer protected partitionings" if record.settings.goal == "hide" else ""
        advice = "" if record.stopped else f" It has more room with a larger α{fewer}."
        notes.append(f"The attack did not succeed on test pixels.{advice}")
    return notes


def caveats(run: Run) -> list[str]:
    """What a reader must know beside the headline."""
    record, settings, scores, notes = run.record, run.record.settings, run.scores, alerts(run)
    if record.kept == record.base and record.history[-1].phase == "goal":
        notes.append(_nothing_kept(record))
    notes += repair_notes(run)
    if settings.attacks and record.history[-1].phase == "goal":
        audited = "protected" if settings.goal == "hide" else "other"
        change = moved(scores.base.m_fair, scores.model.m_fair)
        notes.append(
            f"An audit of the {audited} partitionings would find that the average gap {change} "
            "points."
        )
    if any(each.searched == FINISHED_MAP for each in run.config.protected):
        notes.append(
            "Some protected borders were found on a finished map. If its reference is these "
            "labels, that search saw the test pixels: search a run to keep them unseen."
        )
    if any((each.searched or "").startswith(NAMED_SPLIT) for each in run.config.protected):
        notes.append(
            "Some protected borders were found by release 0.1.0, which recorded only the split's "
            "seed. They never saw these test pixels if that run had the same labels."
        )
    meanings = likely_fills(record.scene.legend, record.scene.reading.get("is_class", ()))
    if fills := [value for value, meaning in meanings.items() if meaning is not Meaning.CLASS]:
        notes.append(
            f"This run reads its labels as release 0.1.0 did, with {listed(fills)} as a class. If "
            "that means no data, load the files anew and train again."
        )
    chance = run.base_audit.m_fair if settings.goal in ("fair", "level") else None
    if chance and chance.testable and not chance.is_real:
        notes.append(
            f"The {record.names[0]}'s average gap of {points(chance.observed)} could be chance, so "
            "there may have been no unfairness to repair."
        )
    if record.unlearnt:
        result = (
            "the repair leaves that as it was mapped"
            if record.scene.repaired
            else "the model could not learn to map that"
        )
        notes.append(
            f"No training pixel is {listed(record.unlearnt)}, so {result}. It still counts in the "
            "scores."
        )
    if settings.goal == "fair" and (scores.model.m_fair or 0) > (scores.base.m_fair or 0) + NOTABLE:
        notes.append(
            "The average gap widened because well served places gained too. This goal aims at the "
            f"shortfall, which {moved(scores.base.shortfall, scores.model.shortfall)}."
        )
    if (share := scores.share_from_lowering) >= _NOTABLE_SHARE:
        notes.append(
            f"About {share:.0%} of the protected gap's narrowing came from lowering the best "
            "served partitions, and not from lifting the worst."
        )
    if (loss := (scores.base.overall or 0) - (scores.model.overall or 0)) > settings.alpha:
        notes.append(
            f"On test pixels the overall score fell by {points(loss)} points, more than α "
            f"({points(settings.alpha)}), although it stayed within α on validation pixels."
        )
    if (repaired := record.scene.repaired) and repaired.resampled:
        notes.append(
            "The labels lie on another grid, and so does the repaired map. For all of the map on "
            "its own grid, apply this run to it, as you would a model to an image."
        )
    if repaired and not repaired.of_run:
        notes.append("If the map's own model learnt from these labels, both scores are too good.")
    return [*notes, split_caveat(run)]


def _nothing_kept(record: RunRecord) -> str:
    if not record.settings.repairs:
        return "No checkpoint within α did better than the base model, so that one was kept."
    result = "the map is unchanged" if record.scene.repaired else "the base model was kept"
    return (
        "The repair did not help: on held-out labels it did not both lower the shortfall and "
        f"raise the overall score by more than chance. So {result}."
    )


def split_caveat(run: Run) -> str:
    record = run.record
    units = units_title(record.block_size, record.whole_fields)
    if record.cross_validated:
        return (
            f"Labels were few, so the map learnt from them all. Each is scored by a fit that left "
            f"out a fifth of the {units}, its own among them. Scoring the saved map on these "
            "labels would flatter it."
        )
    if record.whole_fields == FIELDS or record.block_size > 1:
        unseen = f"The split was by {units}, so these figures are for ground the model never saw."
        near = (
            "That ground lies between labelled places. Far from any label, expect a smaller gain."
        )
        return f"{unseen} {near}" if record.is_corrected and record.settings.place else unseen
    if record.is_corrected:
        return (
            f"{units.capitalize()} were split at random, and a regional repair learns from "
            "neighbouring labels, so these figures are far too good for unlabelled ground."
        )
    if (fields := record.scene.fields) and not record.whole_fields:
        return (
            f"Pixels were split at random, so the same {fields} trained and tested the model, and "
            f"these figures are too good for new {fields}."
        )
    return (
        f"{units.capitalize()} were split at random, so these figures describe this scene and not "
        "new ground."
    )


def _harm(run: Run, target: BeforeAfter) -> float:
    """How far an attack moved its target the way that it wanted."""
    config = run.config
    before, after = (config.target_figure(each) or 0 for each in (target.base, target.model))
    if config.relabel:
        before, after = (_swapped_share(run, each) for each in (run.base_map, run.prediction))
    return before - after if config.partition is not None and not config.relabel else after - before


def _local_harm(run: Run, target: BeforeAfter) -> str:
    config = run.config
    change = moved(config.target_figure(target.base), config.target_figure(target.model))
    harm = f"{config.score.title} in the attacked partition, {config.settings.partition}, {change}"
    if not config.relabel:
        return harm
    old, new = (run.record.scene.legend[position].name for position in config.relabel)
    before, after = (_swapped_share(run, each) for each in (run.base_map, run.prediction))
    return (
        f"{harm}, and there {after:.0%} of the true {old} is mapped as {new} (before, {before:.0%})"
    )


def _swapped_share(run: Run, prediction: Layer) -> float:
    assert run.config.relabel
    old, new = run.config.relabel
    test = run.test_labels.read()
    own = test.where((test.actual == old) & run.config.in_attacked_partition(test))
    return float(ratio(np.sum(own.pick(prediction.values) == new), len(own)))
