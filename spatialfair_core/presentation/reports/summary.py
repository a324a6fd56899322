"""A report's first page, for a reader who goes no further."""

import io
from collections.abc import Sequence

from PIL import Image

from spatialfair_core.audit.results import Audit
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.names import listed
from spatialfair_core.presentation.figures.class_table import layer_key
from spatialfair_core.presentation.figures.map_images import prediction_picture
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.wording import place
from spatialfair_core.presentation.reports import audit_sections as sections
from spatialfair_core.presentation.reports.document import Ground, Maps, Summary

_GROUND_SIDE = 700
_MOST_NAMED = 5


def summary(lead: Lead, audit: Audit, shown: Sequence[Partitioning]) -> Summary:
    """With the first of the borders that are `shown`."""
    ground = _ground(audit.scored) if audit.scored else None
    if not shown:
        return Summary(lead, ground, None, [])
    borders, scale = shown[0], sections.shared_scale([audit], shown)
    scores = Maps([sections.score_map(audit, borders, scale)], scale, audit.score.title)
    return Summary(lead, ground, scores, _meaning(audit, borders))


def _meaning(audit: Audit, borders: Partitioning) -> list[str]:
    points = [
        f"A score says how well the map agrees with checked labels. {audit.score.unit.key} On the "
        "map of scores, orange places are served worse than the whole, and blue ones better. The "
        "average gap is how far a place usually lies from the whole."
    ]
    if borders.searched or borders.name not in audit.noise:
        points.append("These differences were not tested against chance, so some may be luck.")
    elif worse := audit.clearly_worse(borders.name):
        names = listed((place(each.name, borders, alone=True) for each in worse), _MOST_NAMED)
        points.append(
            f"In {len(worse):,} of the {audit.scores[borders.name].scored:,} places that could be "
            f"scored, the map is worse by more than chance: {names.rstrip('.')}. Check it there "
            "before you rely on it."
        )
    else:
        points.append("No single place is shown to be worse by more than chance, on these labels.")
    others = [noise.m_fair for name, noise in audit.noise.items() if name != borders.name]
    if tested := [each for each in others if each.testable]:
        real = sum(each.is_real for each in tested)
        points.append(
            f"This page is about the borders “{borders.name}”. Places differ by more than chance "
            f"under {real} of the {len(tested)} others that were tried."
        )
    return [
        *points,
        "This says where the map is worse, and not why. Other borders can give another verdict.",
    ]


def _ground(scored: ScoredMap) -> Ground:
    """The map itself, small. It shows no label."""
    picture, buffer = Image.open(io.BytesIO(prediction_picture(scored))), io.BytesIO()
    picture.thumbnail((_GROUND_SIDE, _GROUND_SIDE), Image.Resampling.NEAREST)
    picture.save(buffer, "PNG")
    return Ground(buffer.getvalue(), layer_key(scored.ground))
