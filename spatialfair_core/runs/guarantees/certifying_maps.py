"""Will every partition's accuracy stay within ε of the whole's, once the land has changed?"""

import itertools
from collections.abc import Mapping
from pathlib import Path

from spatialfair_core.errors import InputError
from spatialfair_core.names import StrPath, listed
from spatialfair_core.partitionings.specs import Spec, resolve_one
from spatialfair_core.runs.guarantees.attempts import Attempts
from spatialfair_core.runs.guarantees.guarantee import GUARANTEE_FILES, Guarantee, save_guarantee
from spatialfair_core.runs.run import Run
from spatialfair_core.runs.storage import check_free, fingerprint
from spatialfair_core.shift.certificate import Certificate
from spatialfair_core.shift.map_evidence import MapEvidence, gather_evidence
from spatialfair_core.shift.mixes import MixBox, Share
from spatialfair_core.shift.safety_test import check_tolerances, limits_at, safety_test

MAP_EPSILON = 0.1


def certify_map(
    run: Run,
    partitioning: Spec,
    out: StrPath | None = None,
    *,
    mix: Mapping[str, Share] | None = None,
    strata: Spec | None = None,
    epsilon: float = MAP_EPSILON,
    delta: float = 0.05,
    attempts: Attempts | None = None,
    overwrite: bool = False,
) -> Certificate:
    """Test a run's model on its test pixels, by the unit that its split sampled.

    What shifts is the class mix, such as `{"Cropland": "+20%"}`, or the shares of the areas in
    `strata`.
    """
    check_tolerances(epsilon, delta)
    if out is not None:
        check_free([Path(out).expanduser() / name for name in GUARANTEE_FILES], [], overwrite)
    groups, areas = (
        resolve_one(partitioning, run.frame),
        resolve_one(strata, run.frame) if strata else None,
    )
    if groups.searched not in (None, run.record.settings.held_in_pixels):
        raise InputError(f"{groups.name} was chosen by looking at test pixels. Use other borders.")
    found = gather_evidence(run.scored_map, groups, run.record.block_size, areas)
    box = _box(run, found, mix or {}, by_class=areas is None)
    outcome = safety_test(found.evidence, found.gap, box, epsilon, delta)

    rates = limits_at(found.evidence, box.centre[None], delta).estimate[0]
    data, attempt = fingerprint(run.labels.classes), fingerprint(rates, box.low, box.high)
    side, worst = divmod(outcome.piece, len(found.groups))
    stratum = f"area of {areas.name}" if areas else "class"
    count, total = len(found.groups), len(found.groups) + len(found.left_out)
    covered = (
        f"only {count} of the {total} partitions" if found.left_out else f"all {count} partitions"
    )
    size = run.record.block_size
    left_out = f"Too few test pixels, and so not covered: {listed(found.left_out, 100)}."
    certificate = Certificate.of(
        outcome,
        box,
        (attempts or Attempts.kept_in()).record(data, attempt, delta),
        found.units,
        "pixels" if size == 1 else f"blocks of {size} × {size} pixels",
        epsilon=epsilon,
        accuracy=float(rates[-1]),
        subject=f"a map of {run.record.scene.name}",
        claim=f"accuracy in {covered} of {groups.name} stays close to that over all its ground",
        worst_case=f"in “{found.groups[worst]}”, {('above', 'below')[side]} the whole",
        assumptions=(
            f"Each {stratum} keeps its places and its error rates: only its share of the land "
            "changes.",
            "It does not cover new imagery, another year or season, other ground, or wrong labels.",
            *[left_out] * bool(found.left_out),
            *filter(None, [run.record.notice]),
        ),
        notes=(),
    )
    if out is not None:
        save_guarantee(Path(out).expanduser(), Guarantee(certificate, found.groups))
    return certificate


def _box(run: Run, found: MapEvidence, mix: Mapping[str, Share], *, by_class: bool) -> MixBox:
    legend, shares = run.record.scene.legend, {}
    for given, share in mix.items():
        name = legend[legend.find(given)].name if by_class else given.strip()
        if name not in found.strata or not found.tested[found.strata.index(name)]:
            known = ", ".join(itertools.compress(found.strata, found.tested))
            raise InputError(f"The stratum {name} has no test pixels here. Choose from: {known}.")
        shares[found.strata.index(name)] = share
    return MixBox.around(found.strata, found.sizes / found.sizes.sum(), shares)
