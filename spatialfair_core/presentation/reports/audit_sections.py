"""What every report says about one map: who is served worst, chance, borders and limits."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit, PartitionResult
from spatialfair_core.districts.gerrymander import Gerrymander
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.grids import Grid, grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.families import LEVEL
from spatialfair_core.names import capitalised, counted
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import by_score
from spatialfair_core.presentation.findings import audit_findings
from spatialfair_core.presentation.reports.document import Bar, Maps, Section, Table
from spatialfair_core.presentation.reports.vector_maps import VectorMap, Width, draw_map

MOST_FEATURED = 4
MAP_KEY = "Numbers are scores. Faded ground has no labels, and plays no part."

_WORST_ROWS = 10
_SMALL_MAPS = 9  # on a printed page, over one legend
_GRID_SIDE = 5
_NEUTRAL_PLANS = 1000
_WHISKERS = (
    " Whiskers are 95% intervals. Verdicts are stricter, since of many partitions some are "
    "bound to stray."
)
_NOT_MEASURED = "This audit was made without noise floors, so {}."


def featured(audit: Audit) -> list[Partitioning]:
    """Those that are discussed: the reader's own borders and, of many grids, the least fair."""
    by_name = {each.name: each for each in audit.partitionings}
    ranked = [by_name[row["partitioning"]] for row in audit_findings.ranking(audit)]
    ranked.sort(key=lambda each: each.searched is not None)
    own = [each for each in ranked if not isinstance(each, Grid) or each.title]
    if len(ranked) <= MOST_FEATURED:
        return own + [each for each in ranked if each not in own]
    real = [
        p
        for p in ranked
        if p not in own and p.name in audit.noise and audit.noise[p.name].m_fair.is_real
    ]
    grid = real[:1] or ([] if own else ranked[:1])
    return own[: MOST_FEATURED - len(grid)] + grid


def findings(audit: Audit, shown: list[Partitioning]) -> list[str]:
    unscorable = [each for each in audit.scores.partitionings if each.m_fair is None]
    names = [each.name for each in shown] + [each.name for each in unscorable[:MOST_FEATURED]]
    return [audit_findings.partitioning_finding(audit, name) for name in names]


def score_map(
    audit: Audit,
    partitioning: Partitioning,
    scale: Scale,
    title: str = "",
    *,
    width: Width = "half",
) -> VectorMap:
    scores, noise = audit.scores[partitioning.name], audit.noise.get(partitioning.name)
    caption = f"Average gap {scale.unit.format(scores.m_fair)}. "
    caption += audit_findings.chance_caption(noise, scale.unit) if noise else ""
    shading = by_score(scores, audit.score.title, scale, audit)
    return draw_map(title or partitioning.name, caption, partitioning, shading, width=width)


def shared_scale(audits: list[Audit], shown: Sequence[Partitioning]) -> Scale:
    scores = [audit.scores[each.name].scores for audit in audits for each in shown]
    first = audits[0]
    return Scale.around(first.scores.overall, np.concatenate([[], *scores]), first.score.unit)


def maps(audit: Audit, shown: list[Partitioning]) -> list[Maps]:
    """A large one for each featured partitioning."""
    scale = shared_scale([audit], shown)
    drawn = (score_map(audit, each, scale, width="whole") for each in shown)
    return [Maps([each], scale, f"{audit.score.title} in each partition") for each in drawn]


def other_maps(audit: Audit, shown: list[Partitioning]) -> list[Maps]:
    """A small one for each of the rest."""
    others = [p for p in audit.partitionings if p not in shown and audit.scores[p.name].scored]
    scale = shared_scale([audit], shown)
    drawn = [score_map(audit, each, scale, width="third") for each in others]
    return [
        Maps(drawn[at : at + _SMALL_MAPS], scale, f"{audit.score.title} in each partition")
        for at in range(0, len(drawn), _SMALL_MAPS)
    ]


def worst_scores(audit: Audit, shown: list[Partitioning]) -> Section:
    parts: list[str | Table] = []
    unit = audit.score.unit
    for each in shown:
        scored = [own for own in audit.partitions(each.name) if own.gap is not None]
        scored.sort(key=lambda own: unit.sign * (own.gap or 0))
        worse = [own for own in scored if unit.sign * (own.gap or 0) < 0]
        overall = unit.format(audit.scores[each.name].overall)
        sentences = [f"On the ground of {each.name}, the overall score is {overall}."]
        if (worst := audit.worst_served(each.name)) and each.name in audit.noise:
            own = next(own for own in scored if own.name == worst.name)
            sentences.append(f"The {unit.worst} that is worse by more than chance is {own.name}.")
            sentences.append(audit_findings.class_mix_finding(audit, own))
        rows = _partition_rows(audit, (worse or scored)[:_WORST_ROWS])
        caption = f"The {unit.worst} {len(rows)} of {len(scored):,} scored partitions."
        parts += [" ".join(sentences), Table(rows, caption + _WHISKERS if audit.noise else caption)]
    return Section(f"The partitions with the {unit.worst} scores", parts or ["None can be scored."])


def noise_floors(audit: Audit) -> Section:
    ranked = audit_findings.ranking(audit)
    chances = {name: noise.m_fair for name, noise in audit.noise.items()}
    widest = max(
        [1e-9, *(r["m_fair"] for r in ranked), *(c.noise_ceiling for c in chances.values())]
    )
    rows: list[dict[str, str | Bar]] = []
    for each in ranked:
        gap, against = audit_findings.ranking_cells(audit, each)
        chance = chances.get(each["partitioning"])
        span = (chance.noise_floor / widest, chance.noise_ceiling / widest) if chance else None
        rows.append({**gap, "": Bar(each["m_fair"] / widest, span), **against})
    if audit.reach is None:
        opening, caption = _NOT_MEASURED.format("it cannot say which gaps are real"), ""
    else:
        opening = (
            "Some gap arises by chance, and more on finer borders. So each gap is compared with "
            "simulated maps that favour no place, but whose errors clump as this map's do (up to "
            f"about {counted(audit.reach, 'pixel')})."
        )
        caption = (
            "Bars are gaps. A whisker runs from the gap that chance usually gives to the one that "
            f"it passes only {LEVEL:.0%} of the time."
        )
        if audit.class_mix_gap is not None:
            caption += " “Class mix” is the gap if each class fared alike everywhere."
        if len(chances) > 1:
            opening += f" Every verdict allows for the {len(chances)} partitionings tried."
    return Section("Noise floors: is the gap real?", [opening, Table(rows, caption)])


def sensitivity(audit: Audit) -> tuple[list[str], Section]:
    """Its findings, and the section."""
    title, auditor = "Sensitivity to borders", Auditor.behind(audit)
    if auditor is None:
        return [], Section(title, [_NOT_MEASURED.format("only the borders above were checked")])
    frame = auditor.scored.frame
    height, width = (min(_GRID_SIDE, side) for side in frame.shape)
    grids = auditor.audit(grid_family(frame, height, width)).among_all
    cells = {
        name: audit_findings.starred_gap(noise.m_fair, audit.score.unit)
        for name, noise in grids.noise.items()
    }
    rows: list[dict[str, str | Bar]] = [
        {
            "Rows": str(m),
            **{counted(n, "column"): cells.get(f"{m}x{n}", "") for n in range(1, width + 1)},
        }
        for m in range(1, height + 1)
    ]
    on_grids = audit_findings.grids_finding(grids)
    without_borders = audit_findings.hot_spot_headline(auditor.hot_spots, audit.score)
    table = Table(rows, "The average gap of the same map on plain grids. * marks a real one.")
    parts: list[str | Table | Maps] = [on_grids, table, _neutral_plans(auditor), without_borders]
    if auditor.hot_spots:
        finest = grids.partitionings[-1]
        scale = shared_scale([grids], [finest])
        shading = by_score(grids.scores[finest.name], audit.score.title, scale)
        heading = f"Hot spots, outlined in black, over the scores on {finest.name}"
        drawn = draw_map(
            heading, "", finest, shading, width="whole", marks=auditor.hot_spot_regions
        )
        parts.append(Maps([drawn], scale, audit.score.title))
    return [on_grids, without_borders], Section(title, parts)


def limits(audit: Audit, particular: list[str]) -> Section:
    points_made = [
        *particular,
        "Scores measure agreement with the labels. Where the labels are wrong or out of date, a "
        "good map scores badly.",
        "A real gap says where the map is worse, and not why.",
        "A map that looks fair on these borders can still be unfair on others.",
    ]
    left_out = audit_findings.left_out_finding(audit)
    points_made += filter(None, [audit.score.caveat(audit.noun), left_out])
    return Section("Limits", [list(dict.fromkeys(points_made))])


def _partition_rows(audit: Audit, shown: list[PartitionResult]) -> list[dict[str, str | Bar]]:
    top = (unit := audit.score.unit).highest
    if math.isinf(top):
        top = max(own.high or own.value or 0 for own in shown) or 1
    return [
        {
            "Partition": own.name,
            capitalised(audit.score.title): unit.format(own.value),
            f"0 to {unit.label(top)}": Bar(
                (own.value or 0) / top,
                None if own.low is None or own.high is None else (own.low / top, own.high / top),
            ),
            "From overall": unit.format(own.gap, signed=True),
            audit.noun.capitalize(): f"{own.pixels:,}",
            "Verdict": audit_findings.verdict_words(own).capitalize(),
        }
        for own in shown
    ]


def _neutral_plans(auditor: Auditor) -> str:
    with suppress(InputError):  # too few pixels for districts
        search = Gerrymander(auditor.scored, score=auditor.score_name, seed=auditor.seed)
        low, high = np.quantile(search.draw_neutral(_NEUTRAL_PLANS).m_fair, [0.05, 0.95])
        gaps = f"{search.score.unit.format(low)} to {search.score.unit.amount(high)}"
        return (
            f"Of {_NEUTRAL_PLANS:,} plans of {search.rules.parts} equal districts, drawn with no "
            f"regard for the scores, nine in ten give a gap of {gaps}."
        )
    return ""
