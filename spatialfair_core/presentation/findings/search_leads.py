"""The leads of the Gerrymander page."""

from spatialfair_core.districts.placing import Placing
from spatialfair_core.metrics.assessment import PartitioningScores
from spatialfair_core.metrics.units import POINTS, Unit, points
from spatialfair_core.presentation.findings.leads import GAP_MEANING, KeyFigure, Lead
from spatialfair_core.store.recommendation import ATTACK_TARGET, Recommendation
from spatialfair_core.store.searches import Search


def unsearched_lead(least: PartitioningScores, most: PartitioningScores, unit: Unit) -> Lead:
    """Before a search: the fairest and the unfairest of the borders that are at hand."""
    low, high = unit.format(least.m_fair), unit.format(most.m_fair)
    return Lead(
        f"On your borders alone, this map's average gap runs from {low} to {high}. Search to see "
        "how far borders can push it.",
        (
            KeyFigure("Largest gap", high, f"on {most.name}", GAP_MEANING),
            KeyFigure("Overall score", unit.format(most.overall), "whatever the borders", unit.key),
            KeyFigure("Smallest gap", low, f"on {least.name}"),
        ),
    )


def search_lead(search: Search, unit: Unit, *, running: bool = False) -> Lead:
    gaps, typical = search.gaps, search.neutral.typical
    figures = (
        KeyFigure("Unfairest found", _gap(gaps.get("unfairest"), unit), "average gap", GAP_MEANING),
        KeyFigure(
            "Typical plan", unit.format(typical), f"of {search.neutral.rules.parts} districts"
        ),
        KeyFigure("Fairest found", _gap(gaps.get("fairest"), unit), "average gap"),
    )
    reached = " or ".join(unit.format(gap) for gap in gaps.values())
    if not typical:
        sentence = "The map scores the same everywhere, so no borders can make it look unfair."
    elif running or search.stopped:
        opening = "So far" if running else "The search was stopped early. By then"
        usual = f"{unit.format(typical)} is typical"
        sentence = f"{opening}, borders alone made the average gap {reached}, where {usual}."
    elif search.unseen and gaps["unfairest"] <= typical:
        sentence = (
            "Borders drawn to look unfair on other pixels are no worse than typical on test "
            "pixels: that pattern of errors did not carry over."
        )
    else:
        sentence = (
            f"With the map unchanged, borders alone make the average gap {reached}. A typical plan "
            f"gives {unit.format(typical)}."
        )
    return Lead(sentence, figures)


def challenge_lead(
    drawn: PartitioningScores, search: Search | None, placing: Placing | None, unit: Unit
) -> Lead:
    """`search` is the one to beat, and `placing` is where the drawing stands among its plans."""
    yours = _gap(drawn.m_fair if drawn.scored > 1 else None, unit)
    figures = [
        KeyFigure("Your average gap", yours, "", GAP_MEANING),
        KeyFigure("Your districts", str(sum(each.pixels > 0 for each in drawn.partitions))),
    ]
    if search is None:
        figures.append(KeyFigure("Overall score", unit.format(drawn.overall), "whatever you draw"))
        sentence = "Draw borders to see their score at once. Search too, to have a score to beat."
        return Lead(sentence, tuple(figures))
    rules, (high, low) = search.neutral.rules, search.gaps.values()
    # A gap that is shown as 0 cannot be beaten from below.
    can_go_lower = unit.format(low) != unit.format(0)
    figures.append(KeyFigure("To beat", f"above {unit.format(high)}", "the unfairest found"))
    if can_go_lower:
        figures.append(KeyFigure("Or", f"below {unit.format(low)}", "the fairest found"))
    sentence = (
        f"Draw {rules.parts} districts within {rules.balance:.0%} of equal size, with a gap above "
        f"{unit.format(high)}{f' or below {unit.format(low)}' if can_go_lower else ''}."
    )
    if placing and not placing.objections and not low <= (placing.m_fair or 0) <= high:
        sentence = f"You beat the search, with a gap of {unit.amount(placing.m_fair)}."
    return Lead(sentence, tuple(figures))


def recommendation_lead(result: Recommendation) -> Lead:
    none, plans, grids = result.protections
    hidden = (result.target_before, plans.hidden, POINTS, -1, "While passing the audit.")
    return Lead(
        f"With the recommended set protected, a fresh search still finds a gap of "
        f"{points(plans.searched)}. With nothing protected it finds {points(none.searched)}.",
        (
            KeyFigure("This set protected", points(plans.searched), "gap that a search finds"),
            KeyFigure("As many grids protected", points(grids.searched), "gap that a search finds"),
            KeyFigure("Nothing protected", points(none.searched), "gap that a search finds"),
            KeyFigure.of_change(f"An attacker's gap on {ATTACK_TARGET}", *hidden),
        ),
    )


def _gap(gap: float | None, unit: Unit) -> str:
    return "–" if gap is None else unit.format(gap)
