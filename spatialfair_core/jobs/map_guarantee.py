"""Will every partition's accuracy stay within ε of the whole's, once the land has changed?"""

import functools
import hashlib
import itertools

import numpy as np

from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.origin import PREDICTION
from spatialfair_core.data.sampling_units import FIELDS
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.guarantees.certificate import Certificate
from spatialfair_core.guarantees.guarantee import Guarantee
from spatialfair_core.guarantees.map_evidence import MapEvidence, gather_evidence
from spatialfair_core.guarantees.mixes import Mix, MixBox
from spatialfair_core.guarantees.retries import Cost
from spatialfair_core.guarantees.safety_test import check_tolerances, limits_at, safety_test
from spatialfair_core.io.border_specs import Spec, resolve_one
from spatialfair_core.names import StrPath, listed, tidy
from spatialfair_core.store.attempts import Attempts, PlannedTest
from spatialfair_core.store.guarantee_files import free_folder, save_guarantee
from spatialfair_core.store.keys import fingerprint
from spatialfair_core.store.run import LABELS, SPLIT, Run
from spatialfair_core.training.searched_borders import check_unseen

MAP_EPSILON = 0.1


def certify_map(
    run: Run,
    partitioning: Spec,
    out: StrPath | None = None,
    *,
    mix: Mix | None = None,
    strata: Spec | None = None,
    epsilon: float = MAP_EPSILON,
    delta: float = 0.05,
    attempts: Attempts | None = None,
    overwrite: bool = False,
) -> Certificate:
    """Test a run's model on its test pixels, by the unit that its split sampled.

    What shifts is the class mix, such as `{"Cropland": "+20%"}`, or the shares of the areas in
    `strata`. `certify_map_cost` says beforehand what the test spends.
    """
    check_tolerances(epsilon, delta)
    folder = None if out is None else free_folder(out, overwrite)
    groups, areas = _resolve(run, partitioning, strata)
    found, box, test = _plan(run, groups, areas, mix or {}, delta)
    cost = (attempts or Attempts.kept_in()).spend(test)
    outcome = safety_test(found.evidence, found.gap, box, epsilon, cost.risk)

    side, worst = divmod(outcome.piece, len(found.groups))
    stratum = f"area of {areas.name}" if areas else "class"
    count, total = len(found.groups), len(found.groups) + len(found.left_out)
    covered = (
        f"only {count} of the {total} partitions" if found.left_out else f"all {count} partitions"
    )
    unit = run.units.title
    assumptions = [
        f"Each {stratum} keeps its places and its error rates: only its share of the land changes.",
        "It does not cover new imagery, another year or season, other ground, or wrong labels.",
    ]
    if run.record.scene.fields == FIELDS or run.record.scene.has_points:
        assumptions.append(
            "The labels are a sample. It holds for the ground between them only if they were "
            "placed at random, and not, for example, in the plainest fields."
        )
    if found.left_out:
        assumptions.append(
            f"Too few test pixels, and so not covered: {listed(found.left_out, 100)}."
        )
    if run.record.notice:
        assumptions.append(run.record.notice)
    certificate = Certificate.of(
        outcome,
        box,
        cost,
        unit_count=int(found.whole.copies.sum()),
        unit=unit,
        least_known=_least_known(found, outcome.least_known, unit),
        epsilon=epsilon,
        accuracy=float(_accuracies(found, box)[-1]),
        subject=f"a map of {run.record.scene.name} on {groups.name}",
        claim=f"accuracy in {covered} stays close to that over all their labelled ground",
        worst_case=f"in “{found.groups[worst]}”, {('above', 'below')[side]} the whole",
        assumptions=assumptions,
        notes=(),
        source=_source(run, groups, areas),
    )
    if folder:
        save_guarantee(folder, Guarantee(certificate, found.groups))
    return certificate


def certify_map_cost(
    run: Run,
    partitioning: Spec,
    *,
    mix: Mix | None = None,
    strata: Spec | None = None,
    delta: float = 0.05,
    attempts: Attempts | None = None,
) -> Cost:
    """What `certify_map` would spend of the risk, at any ε. Nothing is tested or recorded."""
    check_tolerances(MAP_EPSILON, delta)
    *_, test = _plan(run, *_resolve(run, partitioning, strata), mix or {}, delta)
    return (attempts or Attempts.kept_in()).quote(test)


@functools.lru_cache(maxsize=1)  # a test's cost is asked for just before it
def map_evidence(run: Run, groups: Partitioning, areas: Partitioning | None) -> MapEvidence:
    return gather_evidence(run.scored_map, groups, run.units, areas)


def _resolve(
    run: Run, partitioning: Spec, strata: Spec | None
) -> tuple[Partitioning, Partitioning | None]:
    if run.record.cross_validated:
        raise InputError(
            "A certificate needs test pixels that the map has not learnt from, and this repair "
            "used all of its few labels. Audit it against new labels."
        )
    groups = resolve_one(partitioning, run.frame)
    areas = resolve_one(strata, run.frame) if strata else None
    is_test, record = run.test_labels.raster() != MASKED, run.record
    chosen = [groups, areas] if areas else [groups]
    check_unseen(chosen, is_test, run.units, record.settings, record.scene.ignore)
    return groups, areas


def _plan(
    run: Run, groups: Partitioning, areas: Partitioning | None, mix: Mix, delta: float
) -> tuple[MapEvidence, MixBox, PlannedTest]:
    """Another ε or δ reads the same bound again, and so is no new attempt."""
    found, scene = map_evidence(run, groups, areas), run.record.scene
    tested = list(itertools.compress(found.strata, found.whole.sampled[0]))
    spellings, shares = {tidy(name): name for name in found.strata}, {}
    for given, share in mix.items():
        name = given if areas else scene.legend[scene.legend.find(given)].name
        name = spellings.get(tidy(name), name)
        if name not in tested:
            known = ", ".join(tested)
            raise InputError(f"The stratum {name} has no test pixels here. Choose from: {known}.")
        shares[found.strata.index(name)] = share
    box = MixBox.around(found.strata, found.shares, shares)
    attempt = fingerprint(*(each.round(9) for each in (_accuracies(found, box), box.low, box.high)))
    on_sample = scene.sample is not None
    return found, box, PlannedTest.of(_labels_fingerprint(run), attempt, delta, on_sample)


@functools.lru_cache(maxsize=1)
def _labels_fingerprint(run: Run) -> str:
    return fingerprint(run.labels.raster())


def _accuracies(found: MapEvidence, box: MixBox) -> np.ndarray:
    """Each partition's, then the whole's, in the middle of the box."""
    return limits_at(found.evidence, box.centre[None], 0).estimate[0]


def _least_known(found: MapEvidence, slot: int, unit: str) -> str:
    whole, at = divmod(slot, len(found.groups))
    evidence, name = found.evidence[whole], "the whole" if whole else f"“{found.groups[at]}”"
    text = f"{name}, with {evidence.copies[at].sum():,.0f} held-out {unit}"
    if untested := list(itertools.compress(found.strata, evidence.unsampled[at])):
        text += f", none of which holds its {listed(untested, 3)}"
    return text


def _source(run: Run, groups: Partitioning, areas: Partitioning | None) -> dict[str, str]:
    record = run.record
    source = {
        "Run": f"{run.folder.resolve().name}, trained {record.created:%Y-%m-%d %H:%M %Z}",
        "Scene": record.scene.name,
        "Split": f"By {run.units.title}",
        "Seed": str(record.settings.seed),
        "Partitioning": _identified(groups),
        "What shifts": _identified(areas) if areas else "the classes",
    }
    for name in (PREDICTION, LABELS, SPLIT):
        with (run.folder / name).open("rb") as file:
            source[f"SHA-256 of {name}"] = hashlib.file_digest(file, "sha256").hexdigest()
    return source


def _identified(partitioning: Partitioning) -> str:
    """Borders can be redrawn under the same name."""
    return f"{partitioning.name}, with the fingerprint {fingerprint(partitioning.record())}"
