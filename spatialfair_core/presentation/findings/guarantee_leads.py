"""The leads of the Guarantee page."""

from spatialfair_core.guarantees.certificate import Certificate, in_points
from spatialfair_core.guarantees.guarantee import Sweep
from spatialfair_core.guarantees.problem import Problem
from spatialfair_core.metrics.units import points
from spatialfair_core.presentation.findings.leads import KeyFigure, Lead


def certificate_lead(
    certificate: Certificate, sweep: Sweep | None = None, percent: int = 0
) -> Lead:
    """With a `sweep`, also what the tested model would do with its stratum at `percent`."""
    allowed, bound = f"{100 * certificate.epsilon:g}", in_points(min(1, certificate.upper_bound))
    confidence = f"{100 * certificate.confidence:g}%"
    if certificate.certified:
        claim = f"{certificate.when}, the gap is at most {bound} points"
        sentence = f"Certified with {confidence} confidence: {claim}."
    elif certificate.upper_bound > certificate.epsilon:
        size = f"as large as {bound}" if certificate.upper_bound <= 1 else "over 100"
        sentence = (
            f"No solution found: the gap could be {size} points, and only {allowed} are allowed."
        )
    else:
        sentence = f"Not certified: the test reached only {confidence} confidence. Test it again."
    figures = [
        KeyFigure(
            "Largest gap, at most",
            bound if certificate.upper_bound <= 1 else "over 100",
            f"{allowed} allowed",
            f"The bound that the test gives, {certificate.worst_case}.",
            1 if certificate.certified else -1,
        ),
        KeyFigure("Largest gap that was seen", points(certificate.gap), f"on {certificate.units}"),
        KeyFigure("Accuracy", f"{certificate.accuracy:.1%}", certificate.when),
    ]
    if certificate.certified and certificate.learnt_little:
        sentence += " But the model has learnt almost nothing."
    if sweep:
        gap, stratum = next(iter(sweep.gaps.values()))[percent], sweep.stratum
        over = gap > certificate.epsilon
        tested = round(100 * stratum.low) <= percent <= round(100 * stratum.high)
        note = f"{'over' if over else 'within'} the limit{'' if tested else ', and not tested'}"
        title = f"Gap at {percent}% {stratum.name}"
        figures.append(KeyFigure(title, points(gap), note, "An estimate.", -1 if over else 0))
        if certificate.certified and over and not tested:
            sentence = (
                f"Certified {certificate.when}, but not at {percent}% {stratum.name}: there the "
                f"gap would be {points(gap)} points, over the {allowed} allowed."
            )
    return Lead(sentence, tuple(figures))


def table_lead(problem: Problem) -> Lead:
    """Before a test."""
    rates, rows = problem.yes_rates, sum(map(len, problem.parts))
    ends = {
        "Most often a yes": max(rates, key=rates.__getitem__),
        "Least often": min(rates, key=rates.__getitem__),
    }
    return Lead(
        "A model that is fair today can be unfair once the population changes. Can one be "
        "guaranteed? Press “Train and test”.",
        (
            KeyFigure("Rows", f"{rows:,}", f"of {problem.table.name} are used"),
            *(
                KeyFigure(title, f"{rates[name]:.1%}", f"{problem.question.group}: {name}")
                for title, name in ends.items()
            ),
            KeyFigure("Gap allowed", f"{100 * problem.question.tolerance:g}", "points"),
        ),
    )
