"""A recommended set of partitionings to protect, and the room for bias that it leaves."""

from dataclasses import dataclass

from spatialfair_core.metrics.units import points
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document

RECOMMENDATION = "recommendation.json"
ATTACK_TARGET = "4x4"


@dataclass(frozen=True)
class Protection:
    """What is still possible, as m_fair on test pixels, with one set of partitionings protected.

    `searched` is what a fresh search finds in a model made fair on the set. `hidden` is the gap
    that an attacker reaches on ATTACK_TARGET, and `audited` the set's M_fair before and after.
    """

    protection: str
    searched: float
    hidden: float | None
    audited: tuple[float | None, float | None] | None


@dataclass(frozen=True)
class Recommendation:
    """The content of recommendation.json. `target_before` is the base model's gap on the target."""

    plans: tuple[str, ...]
    target_before: float | None
    unprotected: Protection
    recommended: Protection
    grids: Protection

    @property
    def protections(self) -> tuple[Protection, ...]:
        return self.unprotected, self.recommended, self.grids

    @property
    def headline(self) -> str:
        none, plans, grids = self.protections
        return (
            f"With the {len(self.plans)} recommended plans protected, a fresh search still finds "
            f"a gap of {points(plans.searched)} points, against {points(grids.searched)} with as "
            f"many grids and {points(none.searched)} with no protection. An attacker who must "
            f"pass the audit widens the gap on {ATTACK_TARGET} from {points(self.target_before)} "
            f"to {points(plans.hidden)}, against {points(grids.hidden)} and {points(none.hidden)}."
        )


RECOMMENDATION_JSON = Document(Recommendation, [schemas.Recommendation])
