"""The report of an audit, of a run, and of a comparison of methods."""

from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.figures.map_images import outline_picture
from spatialfair_core.figures.scales import Scale
from spatialfair_core.figures.score_layers import by_change
from spatialfair_core.names import StrPath
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.partitionings.specs import Spec, resolve_specs
from spatialfair_core.reports import audit_sections as sections
from spatialfair_core.reports import recipes
from spatialfair_core.reports.document import Bar, Maps, Report, Section, Table
from spatialfair_core.reports.vector_maps import draw_map
from spatialfair_core.runs.findings.run_findings import caveats, headline, split_caveat
from spatialfair_core.runs.findings.wording import points
from spatialfair_core.runs.run import BASE_MAP, Run, open_run
from spatialfair_core.runs.studies.comparison import (
    BASE,
    TITLES,
    Comparison,
    open_comparison,
)

_RUN_WORDS = ("Base model", "Protected", "Shortfall", "α", "Test pixels")


def report_audit(audit: Audit) -> Report:
    """Of a finished map, or of a run's test pixels."""
    audit = audit.among_all
    shown, scores, origin = sections.featured(audit), audit.scores, audit.origin
    run = open_run(origin.run) if origin.run else None
    of_base = bool(run) and origin.maps[0] == BASE_MAP
    interval = " to ".join(map(points, audit.interval or ()))
    overall = (
        f"Overall, the {'base model' if of_base else 'map'} scores {points(scores.overall)} out "
        f"of 100 ({audit.score.title}{f'; 95% interval {interval}' if interval else ''}), on "
        f"{scores.pixels:,} {'test ' if run else ''}{audit.noun}."
    )
    on_borders, sensitivity = sections.sensitivity(audit)
    particular = [split_caveat(run)] if run else list(audit.notes)
    if not run and len(origin.maps) > 1:
        particular.append("Pixels that the second map leaves blank are not scored either.")
    return Report(
        f"Where is “{origin.name}” mapped badly?",
        origin.notice,
        [overall, *sections.findings(audit, shown), *on_borders],
        [
            sections.maps(audit, shown),
            sections.lowest_scores(audit, shown),
            sections.noise_floors(audit),
            sensitivity,
            sections.limits(audit, particular),
        ],
        recipes.run_recipe(run, audit, of_run=False) if run else recipes.audit_recipe(audit),
        outline_picture(audit.auditor.scored.ground) if audit.auditor else None,
        ["Macro F1"] * (audit.score.kind == "macro")
        + ["Accuracy"] * (audit.score.kind == "accuracy"),
    )


def report_run(run: Run, partitionings: Spec | Iterable[Spec] = ()) -> Report:
    """On the run's own partitionings, and on any others that are given."""
    audit, shown = _audit_of(run, partitionings)
    report = replace(report_audit(audit), recipe=recipes.run_recipe(run, audit, of_run=True))
    notes = [note for note in caveats(run) if note != split_caveat(run)]
    assert audit.auditor
    if audit.auditor.scored.rival is None:
        return replace(report, findings=[headline(run), *notes, *report.findings[1:]])
    base = Auditor(audit.auditor.scored.swapped(), audit.score_name)
    before = base.audit(audit.partitionings).among_all
    others = [headline(run, run.assess(each)) for each in shown[:1]]
    return replace(
        report,
        title=f"What training changed in “{run.record.scene.name}”",
        findings=[
            *dict.fromkeys([*others, headline(run)]),
            *notes,
            *(
                f"After training, {each[0].lower()}{each[1:]}"
                for each in sections.findings(audit, shown)
            ),
            *report.findings[-2:],
        ],
        sections=[
            Section(
                "Maps", [_figures(run), sections.MAP_KEY, *_before_and_after(before, audit, shown)]
            ),
            sections.lowest_scores(audit, shown),
            *report.sections[2:],
        ],
        words=[*report.words, *_RUN_WORDS],
    )


def report_comparison(folder: StrPath) -> Report:
    """Maps and audits are of the first seed and the smallest α, and follow the best method."""
    comparison = open_comparison(folder)
    alpha, seed = comparison.alphas[0], comparison.trials[0].seed
    runs = {
        trial.method: open_run(Path(folder).expanduser() / trial.folder)
        for trial in comparison.trials
        if (trial.alpha, trial.seed) == (alpha, seed)
    }
    best = next(method for method in comparison.ranked(alpha) if method in runs)
    audit, shown = _audit_of(runs[best])
    report = report_audit(audit)
    maps = {BASE: replace(runs[best].scored_map, prediction=runs[best].base_map)}
    maps |= {method: run.scored_map for method, run in runs.items()}
    about = (
        f"The maps are from seed {seed} and α = {100 * alpha:g} of 100. The sections after them "
        "follow "
        f"the method that did best, {TITLES[best]}."
    )
    audits = {
        method: Auditor(each, audit.score_name).audit(audit.partitionings).among_all
        for method, each in maps.items()
        if shown
    }
    scale = sections.shared_scale(list(audits.values()), shown[:1])
    drawn = [
        sections.score_map(each, shown[0], scale, f"{TITLES[method]}, on {shown[0].name}")
        for method, each in audits.items()
    ]
    title = f"{audit.score.title} in each partition"
    rows_of_maps = [Maps(drawn[at : at + 2], scale, title) for at in range(0, len(drawn), 2)]
    limits = [
        f"{comparison.finished} of {comparison.planned} planned runs were made. Methods whose "
        "ranges over the "
        "seeds overlap may not really differ.",
        split_caveat(runs[best]),
    ]
    return replace(
        report,
        title=f"Training methods compared on “{comparison.scene}”",
        findings=[
            *map(comparison.headline, comparison.alphas),
            *(
                f"{each} This is with {TITLES[best]}, on seed {seed}."
                for each in sections.findings(audit, shown)
            ),
        ],
        sections=[
            Section("Methods", [_methods(comparison, each) for each in comparison.alphas]),
            Section("Maps", [about, *rows_of_maps]),
            sections.lowest_scores(audit, shown),
            *report.sections[2:-1],
            sections.limits(audit, limits),
        ],
        recipe=recipes.comparison_recipe(comparison, runs[best]),
        words=[*report.words, *_RUN_WORDS],
    )


def _audit_of(run: Run, others: Spec | Iterable[Spec] = ()) -> tuple[Audit, list[Partitioning]]:
    """Of the run's model, with the partitionings to feature: first of all an attack's target."""
    found = resolve_specs([*run.plan.partitionings, *resolve_specs(others, run.frame)], run.frame)
    audit = run.auditor.audit(found).among_all
    target = [run.plan.target] if run.plan.target else []
    scorable = [each for each in target if audit.scores[each.name].m_fair is not None]
    return audit, [*dict.fromkeys(scorable + sections.featured(audit))][: sections.MOST_FEATURED]


def _figures(run: Run) -> Table:
    rows: list[dict[str, str | Bar]] = [
        {
            "Model": name,
            f"Overall {run.plan.score.title}": points(scores.overall),
            "Average gap": points(scores.m_fair),
            "Shortfall": points(scores.shortfall),
            "Lowest partition": points(scores.worst.score if scores.worst else None),
        }
        for name, scores in (("Base", run.scores.base), ("Trained", run.scores.model))
    ]
    return Table(rows, "On test pixels, over the protected partitionings.")


def _before_and_after(before: Audit, after: Audit, shown: list[Partitioning]) -> list[Maps]:
    scale, change = sections.shared_scale([before, after], shown), Scale.of_change()
    title, parts = after.score.title, []
    for each in shown:
        pair = [
            sections.score_map(audit, each, scale, f"{model}, on {each.name}")
            for model, audit in (("Base model", before), ("Trained model", after))
        ]
        shading = by_change(before.scores[each.name], after.scores[each.name], title, change)
        gains = draw_map(
            f"Who gained and who lost, on {each.name}",
            "",
            each,
            shading,
            wide=len(each.partition_names) > 25,
        )
        parts += [Maps(pair, scale, f"{title} in each partition"), Maps([gains], change, "Change")]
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
