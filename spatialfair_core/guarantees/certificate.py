"""What a safety test found, as data and in words."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Self

import numpy as np

from spatialfair_core.guarantees.mixes import MixBox
from spatialfair_core.guarantees.retries import SAMPLE_RULE, Cost, in_percent
from spatialfair_core.guarantees.safety_test import Outcome

ASSUMPTIONS = "What it assumes, and does not cover"

_LITTLE_LEARNT = 0.02
_APPROXIMATE = (
    "The bound is approximate: normal confidence limits, widened for thin data and checked by "
    "simulation."
)


@dataclass(frozen=True)
class Stratum:
    name: str
    now: float
    low: float
    high: float
    worst: float

    @property
    def is_range(self) -> bool:
        return self.high - self.low > 1e-9

    @property
    def shift(self) -> float:
        """The furthest that its share may move."""
        return max(self.high - self.now, self.now - self.low)

    @property
    def text(self) -> str:
        text = f"{self.name}: {self.now:.1%} now, then {self.low:.1%}"
        return f"{text} to {self.high:.1%}" if self.is_range else text


@dataclass(frozen=True)
class Certificate:
    """The result of one safety test.

    upper_bound: a bound on the gap itself, and so the smallest ε that this test certifies.
    accuracy: held out, at the middle of the mixes allowed.
    confidence: 1 − `delta`, over all the tests on this data, of which this is number `attempts`.
    risk: the part of `delta` at which this test was run.
    advice: what it would take, where no solution was found.
    source: what was tested and how, by which the test can be made again.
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
    risk: float | None = None
    source: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        box: MixBox,
        cost: Cost,
        *,
        unit_count: int,
        unit: str,
        least_known: str,
        assumptions: list[str],
        source: dict[str, str],
        **fields: Any,
    ) -> Self:
        """`least_known` says whose rate has the widest limits, and on how little it rests."""
        columns = (box.current, box.low, box.high, outcome.worst_mix)
        assumptions = [*assumptions, _APPROXIMATE]
        if cost.on_sample:
            assumptions.append(SAMPLE_RULE)
        return cls(
            certified=outcome.certified,
            upper_bound=outcome.upper_bound,
            gap=outcome.gap,
            delta=cost.delta,
            confidence=1 - cost.delta,
            attempts=cost.number,
            risk=cost.risk,
            created=datetime.now(UTC),
            strata=tuple(
                Stratum(name, *row)
                for name, row in zip(box.names, np.transpose(columns).tolist(), strict=True)
            ),
            units=f"{unit_count:,} held-out {unit}",
            advice=None if outcome.certified else _advice(outcome, unit_count, unit, least_known),
            assumptions=tuple(assumptions),
            source=source | {"SpatialFair": version("spatialfair")},
            **fields,
        )

    @property
    def headline(self) -> str:
        bound, allowed = in_points(self.upper_bound), f"{100 * self.epsilon:g}"
        if self.upper_bound > self.epsilon:
            size = f"as large as {bound} points" if self.upper_bound <= 1 else "over 100 points"
            return (
                f"No solution found for {self.subject}: the gap could be {size} "
                f"({self.worst_case}), and only {allowed} are allowed. {self.advice}"
            )
        if not self.certified:
            return (
                f"Not certified for {self.subject}: as test {self.attempts} on the same data, it "
                f"reached {100 * self.confidence:g}% confidence, and {100 * (1 - self.delta):g}% "
                "was asked for. Test it again."
            )
        text = (
            f"Certified with {100 * self.confidence:g}% confidence for {self.subject}: "
            f"{self.when}, {self.claim}. The gap is at most {bound} points, and {allowed} are "
            "allowed."
        )
        if self.learnt_little:
            text += " But the model is hardly better than always giving the same answer."
        return text

    @property
    def learnt_little(self) -> bool:
        return self.accuracy < (self.constant_accuracy or 0) + _LITTLE_LEARNT

    @property
    def when(self) -> str:
        shifts = any(each.shift > 1e-9 for each in self.strata)
        return "after the shift" if shifts else "under today's mix"

    @property
    def details(self) -> list[str]:
        when = self.when
        if any(each.is_range for each in self.strata):
            when += ", in the middle of its range,"
        accuracy = f"Accuracy {when} is {self.accuracy:.1%}"
        if self.constant_accuracy is not None:
            accuracy += f", against {self.constant_accuracy:.1%} for always giving the same answer"
        if self.risk is None:
            retries = (
                "An earlier release made this test. Its bound could be too low for block splits, "
                "disparate impact and constraints of your own: test those again."
            )
        else:
            retries = (
                f"This was test {self.attempts} on this data. It ran at a risk of "
                f"{in_percent(self.risk)}, so that all of them together stay within "
                f"{in_percent(self.delta)}."
            )
        return [
            f"{accuracy}. The test used {self.units}, and the gap there was {100 * self.gap:.1f}.",
            retries,
        ]

    @property
    def sections(self) -> dict[str, list[str]]:
        """Lists by their titles, without the empty ones."""
        sections = {
            "The mix": [each.text for each in self.strata],
            ASSUMPTIONS: list(self.assumptions),
            "What was done to the data": list(self.notes),
            "What was tested": [f"{name}: {value}" for name, value in self.source.items()],
        }
        return {title: items for title, items in sections.items() if items}

    def to_text(self) -> str:
        parts = [
            [f"SpatialFair safety test of {self.subject}, {self.created:%Y-%m-%d}"],
            [self.headline, *self.details],
        ]
        for title, items in self.sections.items():
            parts.append([f"{title}:", *(f"- {item}" for item in items)])
        return "\n\n".join("\n".join(part) for part in parts) + "\n"


def in_points(bound: float) -> str:
    """Rounded up, so that it is still a bound."""
    return f"{np.ceil(1000 * bound) / 10:g}"


def _advice(outcome: Outcome, count: int, unit: str, least_known: str) -> str:
    remedies = []
    if outcome.upper_bound < 1:
        remedies.append(f"a tolerance of {in_points(outcome.upper_bound)} points")
    if outcome.surely_too_wide:
        verdict = "This model's gap is itself over the limit."
    else:
        verdict = "There is too little data to tell."
        remedies.append(
            f"about {outcome.data_needed:g} times as much data "
            f"({outcome.data_needed * count:,.0f} held-out {unit})"
            if outcome.data_needed
            else "more data there, or larger groups"
        )
    advice = f"{verdict} The bound comes from {least_known}."
    return f"{advice} It would take {', or '.join(remedies)}." if remedies else advice
