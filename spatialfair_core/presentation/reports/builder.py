"""The report of an audit, of a run, and of a comparison of methods."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import Spec, resolve_specs
from spatialfair_core.metrics.units import points
from spatialfair_core.names import StrPath, capitalised
from spatialfair_core.presentation.figures.map_images import outline_picture
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.figures.score_layers import by_change
from spatialfair_core.presentation.findings.audit_leads import audit_lead
from spatialfair_core.presentation.findings.leads import Lead
from spatialfair_core.presentation.findings.run_findings import caveats, headline, split_caveat
from spatialfair_core.presentation.findings.run_leads import (
    attack_lead,
    change_lead,
    comparison_lead,
)
from spatialfair_core.presentation.findings.wording import tested_on
from spatialfair_core.presentation.reports import audit_sections as sections
from spatialfair_core.presentation.reports import recipes
from spatialfair_core.presentation.reports.document import Bar, Maps, Recipe, Report, Section, Table
from spatialfair_core.presentation.reports.summary import summary
from spatialfair_core.presentation.reports.vector_maps import draw_map
from spatialfair_core.store.comparison import (
    BASE,
    TITLES,
    Comparison,
    open_comparison,
)
from spatialfair_core.store.run import Run, open_run

_RUN_WORDS = ("Base model", "Protected", "Shortfall", "α", "Test pixels")


def report_audit(audit: Audit) -> Report:
    """The report of a finished map, or of a run's test pixels."""
    audit = audit.among_all
    shown, origin = sections.featured(audit), audit.origin
    if origin.run:
        run = open_run(origin.run)
        limits, recipe = [split_caveat(run)], recipes.run_recipe(run, audit, of_run=False)
    else:
        limits, recipe = list(audit.notes), recipes.audit_recipe(audit)
        if len(origin.maps) > 1:
            limits.append("Pixels that the second map leaves blank are not scored either.")
    return _build(
        audit,
        shown,
        title=f"Where is “{origin.name}” mapped badly?",
        findings=[_overall(audit), *sections.findings(audit, shown)],
        lead=_lead(audit, shown),
        opening=[_maps(audit, shown, sections.maps(audit, shown))],
        limits=limits,
        recipe=recipe,
    )


def report_run(run: Run, partitionings: Spec | Iterable[Spec] = ()) -> Report:
    """The report of a run, on its own partitionings and on any others that are given."""
    audit, shown = _audit_of(run, partitionings)
    *notes, split = caveats(run)
    name, findings = run.record.scene.name, sections.findings(audit, shown)
    title, headlines = f"Where is “{name}” mapped badly?", [headline(run)]
    lead = _lead(audit, shown)
    if run.scored_map.rival:
        work = "repair" if run.record.scene.repaired else "training"
        title = f"What {work} changed in “{name}”"
        headlines[:0] = [headline(run, [each]) for each in shown[:1]]
        findings = [f"After {work}, {each[0].lower()}{each[1:]}" for each in findings]
        before = run.base_auditor.audit(audit.partitionings)
        pairs = _before_and_after(before.among_all, audit, shown, run.record.names)
        maps = _maps(audit, shown, [_figures(run), *pairs])
        if run.config.target:
            lead = attack_lead(run.config, *run.final_moments)
        elif shown:
            scores = before.scores[shown[0].name], audit.scores[shown[0].name]
            lead = change_lead(*scores, shown[0], audit.score)
    else:
        maps = _maps(audit, shown, sections.maps(audit, shown))
    return _build(
        audit,
        shown,
        title=title,
        findings=[*dict.fromkeys(headlines), *notes, *findings],
        lead=lead,
        opening=[maps],
        limits=[split],
        recipe=recipes.run_recipe(run, audit, of_run=True),
    )


def report_comparison(folder: StrPath) -> Report:
    """The report of a comparison. Its maps and audits are of one seed and one α."""
    comparison = open_comparison(folder)
    runs = comparison.runs_to_show(Path(folder).expanduser())
    settings = next(iter(runs.values())).record.settings
    best = next(method for method in comparison.ranked(settings.alpha) if method in runs)
    audit, shown = _audit_of(runs[best])
    about = f"seed {settings.seed} and α = {100 * settings.alpha:g} of 100"
    overlap = "Methods whose ranges over the seeds overlap may not really differ."
    return _build(
        audit,
        shown,
        title=f"Training methods compared on “{comparison.scene}”",
        findings=[
            *map(comparison.headline, comparison.alphas),
            f"What follows is for the method that did best, {TITLES[best]}, with {about}.",
            *sections.findings(audit, shown),
        ],
        lead=comparison_lead(comparison, settings.alpha),
        opening=[
            Section("Methods", [_methods(comparison, each) for each in comparison.alphas]),
            Section("Maps", [f"With {about}.", *_maps_by_method(runs, audit, shown[:1])]),
        ],
        limits=[f"{comparison.coverage} {overlap}", split_caveat(runs[best])],
        recipe=recipes.comparison_recipe(comparison, runs[best]),
    )


def _build(
    audit: Audit,
    shown: list[Partitioning],
    *,
    title: str,
    lead: Lead,
    findings: list[str],
    opening: list[Section],
    limits: list[str],
    recipe: Recipe,
) -> Report:
    """Any report: its own findings and `opening` sections, then what all say about one audit."""
    on_borders, sensitivity = sections.sensitivity(audit)
    words = [*audit.score.terms, *([] if audit.class_mix_gap is None else ["Class mix"])]
    return Report(
        title,
        audit.origin.notice,
        summary(lead, audit, shown),
        [*findings, *on_borders],
        [
            *opening,
            sections.worst_scores(audit, shown),
            sections.noise_floors(audit),
            sensitivity,
            sections.limits(audit, limits),
        ],
        recipe,
        outline_picture(audit.scored.ground) if audit.scored else None,
        [*words, *_RUN_WORDS] if audit.origin.run else words,
    )


def _lead(audit: Audit, shown: list[Partitioning]) -> Lead:
    """About the borders that the first page maps."""
    return audit_lead(audit.over(shown[:1]) if shown else audit)


def _maps(audit: Audit, shown: list[Partitioning], featured: Sequence[Table | Maps]) -> Section:
    if not shown:
        return Section("Maps", ["No partition can be scored."])
    return Section("Maps", [sections.MAP_KEY, *featured, *sections.other_maps(audit, shown)])


def _overall(audit: Audit) -> str:
    origin, scores, unit = audit.origin, audit.scores, audit.score.unit
    subject = "base model" if origin.is_base_model else "map"
    interval = " to ".join(map(unit.format, audit.interval or ()))
    return (
        f"Overall, the {subject} scores {unit.amount(scores.overall)} ({audit.score.title}"
        f"{f'; 95% interval {interval}' if interval else ''}), on {scores.pixels:,} "
        f"{'test ' if origin.run else ''}{audit.noun}."
    )


def _maps_by_method(runs: dict[str, Run], audit: Audit, shown: list[Partitioning]) -> list[Maps]:
    """The base model's scores and each method's, two to a row."""
    first = next(iter(runs.values()))
    maps = {BASE: replace(first.scored_map, prediction=first.base_map)}
    maps |= {method: run.scored_map for method, run in runs.items()}
    audits = {
        method: Auditor(each, audit.score_name).audit(audit.partitionings).among_all
        for method, each in maps.items()
    }
    scale = sections.shared_scale(list(audits.values()), shown)
    drawn = [
        sections.score_map(each, borders, scale, f"{TITLES[method]}, on {borders.name}")
        for method, each in audits.items()
        for borders in shown
    ]
    title = f"{audit.score.title} in each partition"
    return [
        Maps(drawn[at : at + 2], scale, title, "base model overall:")
        for at in range(0, len(drawn), 2)
    ]


def _audit_of(run: Run, others: Spec | Iterable[Spec] = ()) -> tuple[Audit, list[Partitioning]]:
    """Of the run's model, with the partitionings to feature: first of all an attack's target."""
    found = resolve_specs([*run.config.partitionings, *resolve_specs(others, run.frame)], run.frame)
    audit = run.auditor.audit(found).among_all
    target = [run.config.target] if run.config.target else []
    scorable = [each for each in target if audit.scores[each.name].m_fair is not None]
    return audit, [*dict.fromkeys(scorable + sections.featured(audit))][: sections.MOST_FEATURED]


def _figures(run: Run) -> Table:
    rows: list[dict[str, str | Bar]] = [
        {
            "Model": capitalised(name),
            f"Overall {run.config.score.title}": points(scores.overall),
            "Average gap": points(scores.m_fair),
            "Shortfall": points(scores.shortfall),
            "Lowest partition": points(scores.worst.score if scores.worst else None),
        }
        for name, scores in zip(run.record.names, (run.scores.base, run.scores.model), strict=True)
    ]
    tested = tested_on(cross_validated=run.record.cross_validated)
    return Table(rows, f"On {tested}, over the protected partitionings.")


def _before_and_after(
    before: Audit, after: Audit, shown: list[Partitioning], names: tuple[str, str]
) -> list[Maps]:
    scale, change = sections.shared_scale([before, after], shown), Scale.of_change()
    title, parts = after.score.title, []
    for each in shown:
        pair = [
            sections.score_map(audit, each, scale, f"{capitalised(model)}, on {each.name}")
            for model, audit in zip(names, (before, after), strict=True)
        ]
        shading = by_change(before.scores[each.name], after.scores[each.name], title, change)
        gains = draw_map(
            f"Who gained and who lost, on {each.name}",
            "",
            each,
            shading,
            width="whole" if len(each.partition_names) > 25 else "half",
        )
        parts += [
            Maps(pair, scale, f"{title} in each partition", "overall before:"),
            Maps([gains], change, "Change"),
        ]
    return parts


def _methods(comparison: Comparison, alpha: float) -> Table:
    aim, methods = comparison.aim, [BASE, *comparison.ranked(alpha)]
    aims = {method: comparison.values(method, alpha, aim.of) for method in methods}
    most = np.nanmax(np.concatenate([[1e-9], *aims.values()]))
    columns = {
        "Protected gap": attrgetter("m_fair"),
        "Lowest partition": attrgetter("worst"),
        f"Overall {comparison.score_title}": attrgetter("overall"),
    }
    rows: list[dict[str, str | Bar]] = [
        {
            "Method": TITLES[method],
            aim.title: points(seeds.mean()),
            "": Bar(seeds.mean() / most, (seeds.min() / most, seeds.max() / most)),
            **{t: points(comparison.values(method, alpha, of).mean()) for t, of in columns.items()},
        }
        for method, seeds in aims.items()
    ]
    caption = (
        f"At α = {100 * alpha:g} of 100: means on test pixels, with the best method first. "
        "Whiskers span the seeds."
    )
    return Table(rows, caption)
