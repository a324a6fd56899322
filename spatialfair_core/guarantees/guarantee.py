"""The result of a safety test, and how its models fare as the mix moves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.guarantees.certificate import Certificate, Stratum
from spatialfair_core.guarantees.classifier import Classifier
from spatialfair_core.guarantees.constraints import find_constraint
from spatialfair_core.guarantees.problem import shifted_accuracy, tally_evidence


@dataclass(frozen=True)
class Contender:
    """One model's training curve, as (progress, accuracy, gap), and its held-out `tally`.

    The tally counts rows by group, stratum, label and prediction.
    """

    name: str
    curve: tuple[tuple[float, float, float], ...] = ()
    tally: list[list[list[list[float]]]] | None = None


@dataclass(frozen=True)
class Guarantee:
    """The content of guarantee.json. A test that found no solution leaves no `model`."""

    certificate: Certificate
    groups: tuple[str, ...] = ()
    contenders: tuple[Contender, ...] = ()
    model: Classifier | None = None
    constraint: str | None = None


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each model's held-out gap and accuracy, as one stratum's share runs through `shares`."""

    stratum: Stratum
    shares: np.ndarray
    gaps: dict[str, np.ndarray]
    accuracies: dict[str, np.ndarray]

    @classmethod
    def of(cls, guarantee: Guarantee, position: int) -> Self:
        """The other strata keep the proportions that they have at the test's worst mix."""
        strata = guarantee.certificate.strata
        constraint = find_constraint(str(guarantee.constraint))
        moving, shares = np.eye(len(strata))[position], np.linspace(0, 1, 101)
        others = np.array([each.worst + 1e-6 * each.now for each in strata]) * (1 - moving)
        mixes = np.outer(shares, moving) + np.outer(1 - shares, ratio(others, others.sum()))
        gap, gaps, accuracies = constraint.gap(guarantee.groups), {}, {}
        for each in guarantee.contenders:
            tally = np.array(each.tally)
            limits = tally_evidence(tally, constraint.rates).limits(mixes, 0)
            gaps[each.name] = gap.estimate(limits).max(axis=1)
            accuracies[each.name] = shifted_accuracy(tally, mixes)
        return cls(strata[position], shares, gaps, accuracies)
