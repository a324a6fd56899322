"""What a safety test found, as data and in words."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from spatialfair_core.shift.mixes import MixBox
from spatialfair_core.shift.safety_test import Outcome

_LITTLE_LEARNT = 0.02


@dataclass(frozen=True)
class Stratum:
    name: str
    now: float
    low: float
    high: float
    worst: float


@dataclass(frozen=True)
class Certificate:
    """`upper_bound` is on the gap itself, so it is also the smallest ε that this test certifies.

    `accuracy` is held out, at the middle of the mixes allowed. `confidence` is 1 less the δ of
    all `attempts` on this data. `advice` says what it would take, where no solution was found.
    """

    certified: bool
    upper_bound: float
    accuracy: float
    gap: float
    epsilon: float
    delta: float
    confidence: float
    attempts: int
    created: datetime
    subject: str
    claim: str
    worst_case: str
    strata: tuple[Stratum, ...]
    units: str
    advice: str | None
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    constant_accuracy: float | None = None

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        box: MixBox,
        deltas: list[float],
        unit_count: int,
        unit: str,
        **fields: Any,
    ) -> Self:
        """`deltas` are those of every attempt on this data, with this one's last."""
        columns = (box.current, box.low, box.high, outcome.worst_mix)
        return cls(
            certified=outcome.certified,
            upper_bound=outcome.upper_bound,
            gap=outcome.gap,
            delta=deltas[-1],
            confidence=max(0.0, 1 - sum(deltas)),
            attempts=len(deltas),
            created=datetime.now(UTC),
            strata=tuple(
                Stratum(name, *row)
                for name, row in zip(box.names, np.transpose(columns).tolist(), strict=True)
            ),
            units=f"{unit_count:,} held-out {unit}",
            advice=None if outcome.certified else _advice(outcome, unit_count, unit),
            **fields,
        )

    @property
    def headline(self) -> str:
        bound, allowed = in_points(self.upper_bound), f"{100 * self.epsilon:g}"
        if not self.certified:
            return (
                f"No solution found for {self.subject}: the gap could be as large as {bound} "
                "points "
                f"({self.worst_case}), and only {allowed} are allowed. {self.advice}"
            )
        trivial = self.accuracy < (self.constant_accuracy or 0) + _LITTLE_LEARNT
        return (
            f"Certified with {100 * self.confidence:g}% confidence for {self.subject}: "
            f"{self._when}, "
            f"{self.claim}. The gap is at most {bound} points, and {allowed} are allowed."
        ) + " But the model is hardly better than always giving the same answer." * trivial

    @property
    def _when(self) -> str:
        shifts = any(max(each.high - each.now, each.now - each.low) > 1e-9 for each in self.strata)
        return "after the shift" if shifts else "under today's mix"

    @property
    def details(self) -> list[str]:
        middle = any(each.high - each.low > 1e-9 for each in self.strata)
        accuracy = (
            f"Accuracy {self._when}{', in the middle of its range,' * middle} is "
            f"{self.accuracy:.1%}"
        )
        if self.constant_accuracy is not None:
            accuracy += f", against {self.constant_accuracy:.1%} for always giving the same answer"
        lines = [
            f"{accuracy}. The test used {self.units}, and the gap there was {100 * self.gap:.1f}."
        ]
        if self.attempts > 1:
            lines.append(
                f"This is attempt {self.attempts} on the same data. Each is one more chance of a "
                "false "
                f"certificate, so confidence is {100 * self.confidence:g}%, and not "
                f"{100 * (1 - self.delta):g}%. Only new data restores it."
            )
        return lines

    @property
    def shares(self) -> list[str]:
        return [
            f"{each.name}: {each.now:.1%} now, then {each.low:.1%}"
            + f" to {each.high:.1%}" * (each.high - each.low > 1e-9)
            for each in self.strata
        ]

    def to_text(self) -> str:
        sections = [
            [f"SpatialFair safety test of {self.subject}, {self.created:%Y-%m-%d}"],
            [self.headline, *self.details],
            ["The mix:", *(f"- {each}" for each in self.shares)],
            ["What it assumes, and does not cover:", *(f"- {each}" for each in self.assumptions)],
            *[["What was done to the data:", *(f"- {each}" for each in self.notes)]]
            * bool(self.notes),
        ]
        return "\n\n".join("\n".join(section) for section in sections) + "\n"


def in_points(bound: float) -> str:
    """Rounded up, so that it is still a bound."""
    return f"{np.ceil(1000 * bound) / 10:g}"


def _advice(outcome: Outcome, count: int, unit: str) -> str:
    tolerance = f"a tolerance of {in_points(outcome.upper_bound)} points"
    if outcome.data_needed is None:
        return (
            "This model's gap is itself too wide, so more data would not help it: it needs "
            f"{tolerance}."
        )
    return (
        f"It would take {tolerance}, or about {outcome.data_needed:g} times as much data "
        f"({outcome.data_needed * count:,.0f} held-out {unit})."
    )
