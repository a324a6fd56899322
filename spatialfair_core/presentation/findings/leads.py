"""What a page opens with: one short finding, and a few key figures."""

from dataclasses import dataclass

from spatialfair_core.metrics.units import Unit

MOST_WORDS = 25
GAP_MEANING = (
    "How far a partition's score lies from the overall one, on average. 0 is perfectly even."
)


@dataclass(frozen=True)
class KeyFigure:
    """A large number with a `note` under it. `merit` is 1 for good news and -1 for bad."""

    title: str
    value: str
    note: str = ""
    meaning: str = ""
    merit: int = 0

    @classmethod
    def of_change(
        cls,
        title: str,
        before: float | None,
        after: float | None,
        unit: Unit,
        sign: int,
        meaning: str,
    ) -> "KeyFigure":
        """`sign` is 1 where a rise is good."""
        old, new = unit.format(before), unit.format(after)
        if before is None or after is None or old == new:
            return cls(title, new, "unchanged", meaning)
        merit = sign if after > before else -sign
        return cls(title, new, f"{'better' if merit > 0 else 'worse'}: was {old}", meaning, merit)


@dataclass(frozen=True)
class Lead:
    """A `sentence` of at most MOST_WORDS, apart from the user's own names."""

    sentence: str
    figures: tuple[KeyFigure, ...] = ()
