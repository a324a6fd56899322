"""The result of certifying a table, and its folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.guarantees.certificate import Certificate, Stratum
from spatialfair_core.guarantees.classifier import Classifier
from spatialfair_core.guarantees.constraints import find_constraint
from spatialfair_core.guarantees.problem import shifted_accuracy, tally_evidence
from spatialfair_core.io.output_files import encode_document, read_document, staged
from spatialfair_core.names import StrPath

GUARANTEE, CERTIFICATE_TEXT = "guarantee.json", "certificate.txt"
MODEL, PREDICTIONS = "model.json", "predictions.csv"
GUARANTEE_FILES = (GUARANTEE, CERTIFICATE_TEXT, MODEL, PREDICTIONS)


@dataclass(frozen=True)
class Contender:
    """One model's training curve, as (progress, accuracy, gap), and its held-out `tally`.

    The tally counts rows by group, stratum, label and prediction.
    """

    name: str
    curve: tuple[tuple[float, float, float], ...] = ()
    tally: list[list[list[list[float]]]] | None = None

    def after(self, progress: float, accuracy: float, gap: float) -> Self:
        return replace(self, curve=(*self.curve, (progress, accuracy, gap)))


@dataclass(frozen=True)
class Guarantee:
    """The content of guarantee.json. A test that found no solution leaves no `model`."""

    certificate: Certificate
    groups: tuple[str, ...] = ()
    contenders: tuple[Contender, ...] = ()
    model: Classifier | None = None
    constraint: str | None = None


def save_guarantee(
    folder: Path, guarantee: Guarantee, predictions: np.ndarray | None = None
) -> None:
    """`predictions` is (rows, 2): each row's prediction, and whether it was held out."""
    with staged(folder, last=GUARANTEE) as stage:
        (stage / GUARANTEE).write_bytes(encode_document(guarantee))
        (stage / CERTIFICATE_TEXT).write_text(guarantee.certificate.to_text(), encoding="utf-8")
        if guarantee.model and predictions is not None:
            (stage / MODEL).write_bytes(encode_document(guarantee.model))
            rows = np.column_stack([np.arange(1, len(predictions) + 1), predictions])
            header = "row,prediction,held_out"
            np.savetxt(stage / PREDICTIONS, rows, "%d", ",", header=header, comments="")
        else:  # an earlier model must not pass for this one's
            for name in (MODEL, PREDICTIONS):
                (folder / name).unlink(missing_ok=True)


def open_guarantee(folder: StrPath) -> Guarantee:
    """Open the folder that `certify` or `certify_map` wrote."""
    return read_document(Path(folder).expanduser() / GUARANTEE, Guarantee)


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
        strata, constraint = (
            guarantee.certificate.strata,
            find_constraint(str(guarantee.constraint)),
        )
        moving, shares = np.eye(len(strata))[position], np.linspace(0, 1, 101)
        others = np.array([each.worst + 1e-6 * each.now for each in strata]) * (1 - moving)
        mixes = np.outer(shares, moving) + np.outer(1 - shares, ratio(others, others.sum()))
        gap, gaps, accuracies = constraint.gap(guarantee.groups), {}, {}
        for each in guarantee.contenders:
            tally = np.array(each.tally)
            gaps[each.name] = gap.estimate(
                tally_evidence(tally, constraint.rates).limits(mixes, 0)
            ).max(axis=1)
            accuracies[each.name] = shifted_accuracy(tally, mixes)
        return cls(strata[position], shares, gaps, accuracies)
