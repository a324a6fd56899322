"""What a regional repair gained and where it still falls short, in plain sentences."""

import functools

import numpy as np

from spatialfair_core.audit.partition_detail import partition_detail
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sampling_units import FIELDS
from spatialfair_core.data.sources import LayerPair
from spatialfair_core.data.split import TRAINING
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.changes import NOTABLE, BeforeAfter
from spatialfair_core.metrics.class_scores import TRUE
from spatialfair_core.metrics.metric import MIN_SUPPORT, unweighted
from spatialfair_core.metrics.scores import class_f1
from spatialfair_core.metrics.totals import tally_sources
from spatialfair_core.metrics.units import points
from spatialfair_core.names import counted, listed
from spatialfair_core.presentation.findings.wording import moved, place
from spatialfair_core.store.run import Run

_MOST_NAMED = 3
_GREAT_LOSS = 0.1


def sources_of_gain(scores: BeforeAfter) -> str:
    """The fall in the shortfall, split into "better everywhere" and "more even"."""
    before, after = scores.base.shortfall or 0, scores.model.shortfall or 0
    uniform = scores.shortfall_if_uniform
    opening = f"The poorly served partitions' shortfall {moved(before, after)} points."
    everywhere = f"Better everywhere: an equal gain in each would have left {points(uniform)}."
    gaps = scores.base.m_fair or 0, scores.model.m_fair or 0
    if uniform - after > NOTABLE:
        evenness = "More even: the rest came from those partitions gaining more than others."
    elif after - uniform > NOTABLE:
        evenness = "Not more even: those partitions gained less than others."
    else:  # as when either would leave no shortfall at all
        verdict = "More even too" if gaps[1] < gaps[0] - NOTABLE else "Not more even"
        evenness = f"{verdict}: the average gap {moved(*gaps)}."
    return f"{opening} {everywhere} {evenness}"


@functools.lru_cache(maxsize=2)
def repair_notes(run: Run) -> list[str]:
    """There are none unless the run kept a regional correction for the goal fair."""
    if not (run.record.is_corrected and run.record.settings.repairs):
        return []
    notes = [sources_of_gain(run.scores), _still_poorly_served(run), _classes_that_lost(run)]
    if run.record.scene.fields == FIELDS:
        notes.append(
            "The labels are polygons, so the scores say little about the edges between fields and "
            "about narrow features, which a regional repair may smooth away."
        )
    if (repaired := run.record.scene.repaired) and repaired.untested_share >= 0.01:
        notes.append(
            f"{repaired.untested_share:.0%} of the map lies far from every label. No score is "
            "about that part, and it was left as it was."
        )
    return [each for each in notes if each]


def _classes_that_lost(run: Run) -> str:
    sources = [LayerPair(run.test_labels, each) for each in (run.base_map, run.tested_map)]
    before, after = tally_sources(run.config.score, run.config.protected[:1], sources)[:, WHOLE]
    old, new, enough = class_f1(before), class_f1(after), unweighted(before)[TRUE] >= MIN_SUPPORT
    lost = [
        f"{run.record.scene.legend[at].name} ({points(old[at])} to {points(new[at])})"
        for at in np.flatnonzero(enough & (new < old - _GREAT_LOSS)).tolist()
    ]
    return f"F1 fell sharply for {listed(lost, 5)}." if lost else ""


def _still_poorly_served(run: Run) -> str:
    """The partitions that are worse by more than chance, in the partitioning with the worst one."""
    audit = run.audit.among_all
    if (worst := audit.worst_served()) is None:
        return "No partition can now be shown to be worse than the whole by more than chance."
    borders = next(each for each in audit.partitionings if each.name == worst.partitioning)
    found = audit.clearly_worse(borders.name)
    training = run.labels_of(TRAINING).read()
    alone = len(audit.partitionings) == 1
    sentences = [
        f"{place(each.name, borders, alone or at > 0)} scores {points(each.score)}: "
        f"{_what_it_lacks(run, training, borders, borders.partition_names.index(each.name))}."
        for at, each in enumerate(found[:_MOST_NAMED])
    ]
    more = f" ({len(found)} in all)" if len(found) > _MOST_NAMED else ""
    return " ".join([f"Still poorly served{more}:", *sentences])


def _what_it_lacks(run: Run, training: Observations, borders: Partitioning, partition: int) -> str:
    """Its commonest mistake, beside the labels of that class that it had to learn from."""
    confusion = partition_detail(run.scored_map, run.config.score, borders, partition).confusion
    classes = np.arange(len(confusion), dtype=np.uint8)
    pairs = Observations(classes, classes, *np.meshgrid(classes, classes, indexing="ij"))
    mistakes = confusion * run.config.score.mistakes(pairs)
    true, mapped = np.unravel_index(mistakes.argmax(), mistakes.shape)
    own = training.where(training.actual == true)
    count = int(np.count_nonzero(borders.zones(own.rows, own.cols) == partition))
    true_name, mapped_name = (run.record.scene.legend[int(each)].name for each in (true, mapped))
    mistake = f"{true_name} is mapped as {mapped_name}"
    if count < MIN_SUPPORT:
        there = counted(count, "training label") if count else "none to learn from"
        return f"{mistake}, and it lacks labels of {true_name} ({there})"
    return f"{mistake}, although it has {count:,} labels of {true_name} to learn from"
