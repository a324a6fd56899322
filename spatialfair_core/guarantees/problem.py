"""A table and a question about it, as arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from spatialfair_core.arrays import Array, ratio
from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.bounds import Evidence, like
from spatialfair_core.guarantees.constraints import (
    RATES,
    Constraint,
    OwnConstraint,
    find_constraint,
    rate_selector,
)
from spatialfair_core.guarantees.gaps import Gap
from spatialfair_core.guarantees.identifiers import gives_away, is_identifier, repeats
from spatialfair_core.guarantees.mixes import Mix, MixBox
from spatialfair_core.guarantees.safety_test import check_tolerances
from spatialfair_core.guarantees.target import Target
from spatialfair_core.io.tables import MISSING, Column, Table

MAX_GROUPS = 120
CANDIDATE_SHARE = 0.4

_MERGES_LISTED = 4
_GIVES_AWAY = "alone gives the outcome away"


@dataclass(frozen=True, kw_only=True)
class Question:
    """What to certify.

    Can a model predict `label` = `positive` fairly across `group`, once `shift` has changed?

    positive: the value that is a yes or, for a measurement, a threshold such as ">=3".
    groups: the values of `group` to compare, by default all. Other rows are left out.
    mix: future shares of `shift` by value: a number, a (low, high) pair, or text such as "+20%".
    drop: columns that are not features. The label, group, shift and identifiers never are.
    keep: columns that are features although they look like identifiers, such as a rank.
    epsilon: the largest gap allowed; by default 0.05, or 0.2 for disparate impact.
    delta: the risk that a certificate is false, over all tests on this table.
    penalty: λ, as a number, or "grid" to try several, or "adapt" to let it follow the gap.
    """

    label: str
    positive: str
    group: str
    shift: str
    groups: Sequence[str] = ()
    mix: Mix = field(default_factory=dict)
    drop: Sequence[str] = ()
    constraint: str | OwnConstraint = "demographic-parity"
    epsilon: float | None = None
    delta: float = 0.05
    model: Literal["linear", "mlp"] = "linear"
    penalty: float | Literal["adapt", "grid"] = "adapt"
    seed: int = 0
    keep: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_tolerances(self.tolerance, self.delta)
        if self.penalty not in ("adapt", "grid") and (
            isinstance(self.penalty, str) or not 0 <= self.penalty < np.inf
        ):
            raise InputError(f"The penalty is {self.penalty}. Use adapt, grid, or a number from 0.")
        if self.model not in ("linear", "mlp") or self.seed < 0:
            raise InputError("The model is linear or mlp, and the seed a whole number from 0.")

    @property
    def definition(self) -> Constraint | OwnConstraint:
        if isinstance(self.constraint, str):
            return find_constraint(self.constraint)
        return self.constraint

    @property
    def tolerance(self) -> float:
        if self.epsilon is not None:
            return self.epsilon
        return 0.2 if getattr(self.definition, "relative", False) else 0.05


@dataclass(frozen=True, eq=False)
class Problem:
    """A table and a question about it, as arrays.

    `cells` is each table row's (group, stratum, label) as one number, or MISSING if unused.
    """

    table: Table
    question: Question
    target: Target
    groups: tuple[str, ...]
    box: MixBox
    cells: np.ndarray
    features: tuple[Column, ...]
    notes: tuple[str, ...]

    @classmethod
    def pose(cls, table: Table, question: Question) -> Self:
        label, group, shift = table[question.label], table[question.group], table[question.shift]
        if label in (group, shift):
            raise InputError(
                f"{label.name} is what is predicted. Choose another group or shift column."
            )
        target = Target.of(label, str(question.positive))
        named = [group.find(str(name)) for name in question.groups]
        chosen = list(dict.fromkeys(named or range(len(group.levels))))
        if not 2 <= len(chosen) <= MAX_GROUPS:
            raise InputError(
                f"{group.name} gives {len(chosen):,} groups. Compare from 2 to {MAX_GROUPS}."
            )
        complete = target.known & (group.codes != MISSING) & (shift.codes != MISSING)
        used = complete & np.isin(group.codes, chosen)
        if len(np.unique(target.yes[used])) < 2:
            raise InputError(f"In the rows that are used, {target.text} holds always or never.")

        candidates = [c for c in table.columns if c not in (label, group, shift)]
        kept = [table[name] for name in question.keep]
        identifiers = [c for c in candidates if c not in kept and is_identifier(c)]
        unused = [*identifiers, *(table[name] for name in question.drop)]
        features = tuple(c for c in candidates if c not in unused)
        left_out = {
            f"lack {label.name}, {group.name} or {shift.name}": np.sum(~complete),
            "are in other groups": np.sum(complete & ~used),
        }
        for each in identifiers:  # one person's rows are no independent evidence
            order = np.random.default_rng(question.seed).permutation(np.flatnonzero(used))
            used[again := repeats(each, group, order)] = False
            left_out[f"repeat another row's {each.name} (one was drawn for each)"] = len(again)

        strata, sizes = np.unique(shift.codes[used], return_counts=True)
        shares = {}
        for name, share in question.mix.items():
            if (code := shift.find(str(name))) not in strata:
                raise InputError(
                    f"The stratum {name} has no rows in the chosen groups. Leave it out of the mix."
                )
            shares[int(np.searchsorted(strata, code))] = share
        box = MixBox.around([shift.levels[code] for code in strata], sizes / sizes.sum(), shares)
        in_group = np.zeros(len(group.levels), int)
        in_group[chosen] = range(len(chosen))
        cells = in_group[group.codes] * len(strata) + np.searchsorted(strata, shift.codes)
        cells = np.where(used, 2 * cells + target.yes, MISSING)

        categories = [c for c in features if not c.is_numeric]
        notes = [*table.notes, *_merges([label, group, shift, *categories])]
        if target.note:
            notes.append(target.note)
        if identifiers:
            notes.append(f"Not used, being identifiers: {', '.join(c.name for c in identifiers)}.")
        if telling := [c.name for c in features if gives_away(c, target.yes, np.flatnonzero(used))]:
            notes.append(
                f"{', '.join(telling)} {_GIVES_AWAY}. Drop it, unless it will be "
                "known when a prediction is needed."
            )
        notes += [
            f"{count:,} rows {reason}, and play no part in the guarantee."
            for reason, count in left_out.items()
            if count
        ]
        groups = tuple(group.levels[code] for code in chosen)
        return cls(table, question, target, groups, box, cells, features, tuple(notes))

    @property
    def giveaway(self) -> str | None:
        """The note that a column alone gives the outcome away."""
        return next((note for note in self.notes if _GIVES_AWAY in note), None)

    @property
    def yes_rates(self) -> dict[str, float]:
        """The share of each group's candidate rows that are a yes. The test's rows stay unseen."""
        cells = self.cells[self.parts[0]]
        groups, size = cells // (2 * len(self.box.names)), len(self.groups)
        rates = ratio(np.bincount(groups, cells % 2, size), np.bincount(groups, minlength=size))
        return dict(zip(self.groups, rates.tolist(), strict=True))

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that choose the candidate, and those that test it."""
        rng = np.random.default_rng(self.question.seed)
        rows = rng.permutation(np.flatnonzero(self.cells != MISSING))
        candidate, test = np.split(rows, [round(CANDIDATE_SHARE * len(rows))])
        for part, purpose in ((candidate, "train on"), (test, "test on")):
            self._check_filled(self.tally(part, np.zeros(len(part), int)), purpose)
        return candidate, test

    @cached_property
    def gap(self) -> Gap:
        return self.question.definition.gap(self.groups)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a tally: groups, strata, label and prediction."""
        return len(self.groups), len(self.box.names), 2, 2

    def tally(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        counts = np.bincount(2 * self.cells[rows] + predicted, minlength=math.prod(self.shape))
        return counts.reshape(self.shape).astype(float)

    def evidence(self, tally: Array, sizes: np.ndarray | None = None) -> Evidence:
        return tally_evidence(tally, self.question.definition.rates, sizes)

    def rows_counted_by(self, rate: str) -> str:
        """In words."""
        without, with_ = (outcomes[0] >= 0 for outcomes in RATES[rate])
        if without and with_:
            return "rows"
        return f"rows {'with' if with_ else 'without'} {self.target.text}"

    def _check_filled(self, tally: np.ndarray, purpose: str) -> None:
        question, fix = self.question, "Add rows, or merge it with another."
        empty = (self.box.high > 0) & (tally.sum(axis=(0, 2, 3)) == 0)
        for name in np.array(self.box.names)[empty]:
            raise InputError(
                f"The stratum {name} of {question.shift} has no rows to {purpose}. {fix}"
            )
        own = isinstance(question.constraint, OwnConstraint)
        for rate in ["positive"] if own else question.definition.rates:
            counted = np.array(RATES[rate])[:, 0] >= 0
            by_group = tally[:, self.box.high > 0][:, :, counted].sum(axis=(1, 2, 3))
            for name in np.array(self.groups)[by_group == 0]:
                which = self.rows_counted_by(rate)
                if (self.box.high == 0).any():
                    which += " in the strata that the mix leaves"
                raise InputError(f"The group {name} has no {which} to {purpose}. {fix}")


def tally_evidence(tally: Array, rates: Sequence[str], sizes: np.ndarray | None = None) -> Evidence:
    """For these rates in each group. A `tally` that is a tensor needs the strata's `sizes`."""
    groups, strata = tally.shape[:2]
    by_outcome = tally.reshape(groups, strata, 4).swapaxes(1, 2)
    copies = like(tally, rate_selector(tuple(rates)))[:, None] @ by_outcome
    sizes = tally.sum(axis=(0, 2, 3)) if sizes is None else sizes
    return Evidence.of_single_trials(copies.reshape(-1, 2, strata), sizes)


def shifted_accuracy(tally: np.ndarray, mixes: np.ndarray) -> np.ndarray:
    """Accuracy under each of (..., strata) mixes."""
    by_stratum = tally.sum(axis=0)
    return mixes @ (by_stratum.trace(axis1=1, axis2=2) / by_stratum.sum(axis=(1, 2)).clip(min=1))


def constant_accuracy(tally: np.ndarray, mix: np.ndarray) -> float:
    """The accuracy of always giving the same answer, whichever is better."""
    by_label = tally.sum(axis=(0, 3))
    return float(max(mix @ ratio(rows, by_label.sum(axis=1)) for rows in by_label.T))


def _merges(columns: list[Column]) -> list[str]:
    return [
        f"In {column.name}, “{'” and “'.join(spellings)}” were taken as one value."
        for column in dict.fromkeys(columns)
        for spellings in column.merged[:_MERGES_LISTED]
    ]
