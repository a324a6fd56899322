"""What every report says about one map: who is served worst, chance, borders and limits."""

from contextlib import suppress

import numpy as np

from spatialfair_core.audit.auditor import Audit, Auditor
from spatialfair_core.audit.districts.gerrymander import Gerrymander
from spatialfair_core.audit.fairness import MIN_PARTITION_PIXELS
from spatialfair_core.audit.noise import LEVEL
from spatialfair_core.audit.partition_detail import interval, partition_detail
from spatialfair_core.errors import InputError
from spatialfair_core.figures.scales import Scale
from spatialfair_core.figures.score_layers import by_score
from spatialfair_core.partitionings.grids import Grid, grid_family
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.reports.document import Bar, Maps, Section, Table
from spatialfair_core.reports.vector_maps import VectorMap, draw_map
from spatialfair_core.runs.findings import audit_findings
from spatialfair_core.runs.findings.run_findings import points
from spatialfair_core.runs.findings.score_tables import partition_verdict

MOST_FEATURED = 4
MAP_KEY = "Numbers are scores. Faded ground has no labels, and plays no part."

_WORST_ROWS = 10
_GRID_SIDE = 5
_NEUTRAL_PLANS = 1000
_WHISKERS = (
    " Whiskers are 95% intervals. Verdicts are stricter, since of many partitions some are "
    "bound to be low."
)
_NOT_MEASURED = "This audit was made without noise floors, so {}."


def featured(audit: Audit) -> list[Partitioning]:
    """Those that get a map: the reader's own borders or, of many grids, the least fair."""
    by_name = {each.name: each for each in audit.partitionings}
    ranked = [by_name[row["partitioning"]] for row in audit_findings.ranking(audit)]
    ranked.sort(key=lambda each: each.searched is not None)
    own = [each for each in ranked if not isinstance(each, Grid)]
    if len(ranked) <= MOST_FEATURED:
        return own + [each for each in ranked if each not in own]
    return own[:MOST_FEATURED] or ranked[:1]


def findings(audit: Audit, shown: list[Partitioning]) -> list[str]:
    unscorable = [each for each in audit.scores.partitionings if each.m_fair is None]
    names = [each.name for each in shown] + [each.name for each in unscorable[:MOST_FEATURED]]
    return [audit_findings.partitioning_finding(audit, name) for name in names]


def score_map(
    audit: Audit, partitioning: Partitioning, scale: Scale, title: str = "", *, wide: bool = False
) -> VectorMap:
    scores, noise = audit.scores[partitioning.name], audit.noise.get(partitioning.name)
    caption = f"Average gap {points(scores.m_fair)}. "
    caption += audit_findings.chance_caption(noise.m_fair) if noise else ""
    shading = by_score(scores, audit.score.title, scale, noise)
    return draw_map(title or partitioning.name, caption, partitioning, shading, wide=wide)


def shared_scale(audits: list[Audit], shown: list[Partitioning]) -> Scale:
    scores = [audit.scores[each.name].scores for audit in audits for each in shown]
    return Scale.around(np.concatenate([[], *scores]))


def maps(audit: Audit, shown: list[Partitioning]) -> Section:
    scale = shared_scale([audit], shown)
    title = f"{audit.score.title} in each partition"
    drawn = [Maps([score_map(audit, each, scale, wide=True)], scale, title) for each in shown]
    return Section("Maps", [MAP_KEY, *drawn] if drawn else ["No partition can be scored."])


def worst_served(audit: Audit, shown: list[Partitioning]) -> Section:
    parts: list[str | Table] = []
    for each in shown:
        scores = audit.scores[each.name]
        order = np.argsort(scores.scores)[: np.count_nonzero(~np.isnan(scores.scores))].tolist()
        below = [at for at in order if scores.scores[at] < scores.overall]
        opening = f"On the ground of {each.name}, the overall score is {points(scores.overall)}."
        if (auditor := audit.auditor) and audit.score.kind != "macro":
            detail = partition_detail(auditor.scored, audit.score, each, order[0])
            opening += f" The lowest is {each.partition_names[order[0]]}. "
            opening += audit_findings.gap_explanation(detail)
        rows = [_partition_row(audit, each.name, at) for at in (below or order)[:_WORST_ROWS]]
        caption = f"The lowest {len(rows)} of {len(order):,} scored partitions."
        parts += [
            opening,
            Table(rows, caption + _WHISKERS * bool(audit.noise)),
        ]
    return Section("The partitions served worst", parts or ["None can be scored."])


def noise_floors(audit: Audit) -> Section:
    ranked = audit_findings.ranking(audit)
    chances = {name: noise.m_fair for name, noise in audit.noise.items()}
    widest = max(
        [1e-9, *(r["m_fair"] for r in ranked), *(c.noise_ceiling for c in chances.values())]
    )
    rows = []
    for each in ranked:
        row: dict[str, str | Bar] = {
            "Partitioning": each["partitioning"],
            "Scored": each["scored"],
            "Average gap": points(each["m_fair"]),
        }
        chance = chances.get(each["partitioning"])
        span = (chance.noise_floor / widest, chance.noise_ceiling / widest) if chance else None
        row[""] = Bar(each["m_fair"] / widest, span)
        if chances:
            row["By chance"] = audit_findings.chance_span(chance) if chance else ""
            row["Verdict"] = chance.verdict if chance else ""
        rows.append(row)
    if audit.reach is None:
        opening, caption = _NOT_MEASURED.format("it cannot say which gaps are real"), ""
    else:
        opening = (
            "Some gap arises by chance, and more on finer borders. So each gap is compared with "
            "simulated maps that favour no place, but whose errors clump as this map's do (up to "
            f"about {audit.reach} pixels)."
        )
        caption = (
            "Bars are gaps. A whisker runs from the gap that chance usually gives to the one that "
            f"it passes only {LEVEL:.0%} of the time."
        )
    return Section("Noise floors: is the gap real?", [opening, Table(rows, caption)])


def sensitivity(audit: Audit) -> tuple[list[str], Section]:
    """Its findings, and the section."""
    title, auditor = "Sensitivity to borders", audit.auditor
    if auditor is None or audit.reach is None:
        return [], Section(title, [_NOT_MEASURED.format("only the borders above were checked")])
    frame = auditor.scored.frame
    sides = range(1, min(_GRID_SIDE, frame.height) + 1), range(1, min(_GRID_SIDE, frame.width) + 1)
    grids = auditor.audit(grid_family(frame, sides[0][-1], sides[1][-1]))
    cells = {name: audit_findings.starred_gap(noise.m_fair) for name, noise in grids.noise.items()}
    rows: list[dict[str, str | Bar]] = [
        {
            "Rows": str(m),
            **{f"{n} column{'s' * (n > 1)}": cells.get(f"{m}x{n}", "") for n in sides[1]},
        }
        for m in sides[0]
    ]
    on_grids = audit_findings.grids_finding(grids)
    without_borders = audit_findings.hot_spot_headline(auditor.hot_spots)
    table = Table(rows, "The average gap of the same map on plain grids. * marks a real one.")
    parts: list[str | Table | Maps] = [on_grids, table, _neutral_plans(auditor), without_borders]
    if auditor.hot_spots:
        finest = grids.partitionings[-1]
        scale = shared_scale([grids], [finest])
        shading = by_score(grids.scores[finest.name], audit.score.title, scale)
        heading = f"Hot spots, outlined in red, over the scores on {finest.name}"
        drawn = draw_map(heading, "", finest, shading, wide=True, marks=auditor.hot_spot_regions)
        parts.append(Maps([drawn], scale, audit.score.title))
    return [on_grids, without_borders], Section(title, parts)


def limits(audit: Audit, particular: list[str]) -> Section:
    occupied = [p for each in audit.scores.partitionings for p in each.partitions if p.pixels]
    left_out = sum(each.score is None for each in occupied)
    points_made = [
        *particular,
        "Scores measure agreement with the labels. Where the labels are wrong or out of date, a "
        "good map scores badly.",
        "A real gap says where the map is worse, and not why. A region may simply hold classes "
        "that are harder to tell apart.",
        "A map that looks fair on these borders can still be unfair on others.",
    ]
    if audit.score.kind == "macro":
        points_made.append(
            "Macro F1 counts each class equally, so a few wrong pixels of a rare class can "
            "halve a partition's score."
        )
    if left_out:
        points_made.append(
            f"{left_out:,} of {len(occupied):,} partitions are left out: they have under "
            f"{MIN_PARTITION_PIXELS} scored pixels, or none on which the score is defined."
        )
    return Section("Limits", [list(dict.fromkeys(points_made))])


def _partition_row(audit: Audit, name: str, at: int) -> dict[str, str | Bar]:
    scores, noise = audit.scores[name], audit.noise.get(name)
    own = scores.partitions[at]
    assert own.score is not None
    assert scores.overall is not None
    gap, known = own.score - scores.overall, noise and noise.spreads[at] > 0
    span = interval(own.score, scores.overall, noise.spreads[at]) if noise and known else None
    verdict = partition_verdict(gap, noise.p_values[at] if noise else np.nan)
    return {
        "Partition": own.name,
        audit.score.title: points(own.score),
        "0 to 100": Bar(own.score, span),
        "From overall": points(gap, signed=True),
        "Pixels": f"{own.pixels:,}",
        "Verdict": verdict.capitalize(),
    }


def _neutral_plans(auditor: Auditor) -> str:
    with suppress(InputError):  # too few pixels for districts
        search = Gerrymander(auditor.scored, score=auditor.score_name, seed=auditor.seed)
        low, high = np.quantile(search.draw_neutral(_NEUTRAL_PLANS).m_fair, [0.05, 0.95])
        gaps = " to ".join(dict.fromkeys([points(low), points(high)]))
        return (
            f"Of {_NEUTRAL_PLANS:,} plans of {search.rules.parts} equal districts, drawn with no "
            f"regard for the scores, nine in ten give a gap of {gaps} points."
        )
    return ""
