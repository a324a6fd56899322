"""The commands that look at a map without training."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spatialfair_core.choices import Extreme
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import (
    print_table,
    progress_bar,
    showing_passes,
    stop_on_interrupt,
)
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.audit.auditor import Audit
    from spatialfair_core.audit.scored_map import ScoredMap
    from spatialfair_core.runs.run import Run

Prediction = Annotated[Path | None, typer.Option(help="A finished map of classes.")]
RunFolder = Annotated[
    Path | None, typer.Option("--run", help="In place of files: a run, on its test pixels.")
]
Matches = Annotated[
    list[str] | None,
    typer.Option(
        "--match",
        metavar="NAME=MAP:REFERENCE",
        help="For different legends, the values that make one class, such as cleared=1,2,3:*.",
    ),
]


def audit(
    prediction: Prediction = None,
    labels: options.Labels = None,
    run: RunFolder = None,
    base: Annotated[bool, typer.Option("--base", help="With --run: its base model.")] = False,
    partitionings: options.Partitionings = None,
    score: options.OptionalScore = None,
    no_noise_floor: Annotated[
        bool, typer.Option("--no-noise-floor", help="Only score, for maps of any size.")
    ] = False,
    hot_spots: Annotated[
        Path | None, typer.Option(help="Scan for badly served regions, and write them as GeoJSON.")
    ] = None,
    report: options.Report = None,
    out: Annotated[
        Path | None, typer.Option(help="Write each partition's scores: .csv, .geojson or .gpkg.")
    ] = None,
    matches: Matches = None,
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Score a map over partitionings (by default upto:5x5), and say which gaps are real."""
    arguments = dict(locals())
    from spatialfair_core.audit.auditor import Auditor
    from spatialfair_core.audit.streaming import can_stream
    from spatialfair_core.partitionings.specs import DEFAULT_SPEC
    from spatialfair_core.runs.storage import check_free

    check_free(filter(None, [hot_spots, out, report]), _inputs(arguments), overwrite)
    options.check_report(report, overwrite)
    if out:
        from spatialfair_core.reports.partition_files import check_format

        check_format(out)
    specs, opened = partitionings or [DEFAULT_SPEC], None
    if no_noise_floor and not (hot_spots or run) and prediction and labels and can_stream(labels):
        result = _stream(arguments, specs)
    elif scheduler:
        raise InputError("--scheduler is for two rasters, with --no-noise-floor.")
    else:
        scored, chosen_score, opened = _scored_map(arguments)
        with showing_passes("Scoring"):
            result = Auditor(scored, chosen_score, seed).audit(
                specs, noise_floor=not no_noise_floor
            )
    _save_audit(result, opened, hot_spots, out, report)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        _print_audit(result, with_hot_spots=bool(hot_spots))


def gerrymander(
    goal: Annotated[Extreme, typer.Option(help="How the map should look.")],
    out: Annotated[Path, typer.Option(help="The plan: GeoJSON or, ending in .tif, a zone raster.")],
    prediction: Prediction = None,
    labels: options.Labels = None,
    run: RunFolder = None,
    parts: options.Parts = 8,
    balance: options.Balance = 0.05,
    compactness: Annotated[
        float, typer.Option(help="From 0, any shape, to 1, borders as short as a neutral plan's.")
    ] = 0.3,
    units: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Build from these areas, and not from tiles.")
    ] = None,
    partitionings: Annotated[
        list[str] | None,
        typer.Option("--partitioning", metavar="SPEC", help="Borders to rank among neutral plans."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="Search for this long. The seed then no longer fixes the plan."),
    ] = None,
    score: options.OptionalScore = None,
    matches: Matches = None,
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Search for connected, balanced districts that make one map look fairest or unfairest."""
    import numpy as np

    from spatialfair_core.audit.districts.gerrymander import Gerrymander, Rules
    from spatialfair_core.audit.districts.placing import place
    from spatialfair_core.partitionings.border_files import write_borders
    from spatialfair_core.partitionings.specs import resolve_one, resolve_specs
    from spatialfair_core.runs.findings.audit_findings import gerrymander_headline
    from spatialfair_core.runs.progress import Progress
    from spatialfair_core.runs.storage import check_free, staged

    rules = Rules(parts=parts, balance=balance, compactness=compactness)
    check_free([out], _inputs(locals()), overwrite)
    scored, chosen_score, _ = _scored_map(locals())
    areas = resolve_one(units, scored.frame) if units else None
    ranked = resolve_specs(partitionings or [], scored.frame)
    search = Gerrymander(scored, rules, units=areas, score=chosen_score, seed=seed)
    with stop_on_interrupt() as stop:
        with staged(out.parent) as stage, progress_bar() as on_progress:
            for found in search.search(goal, seconds):
                on_progress(Progress(found.progress, f"Searching for the {goal} plan"))
                if stop.is_set():
                    break
            write_borders(stage / out.name, found.regions)
        placings = [place(search, each) for each in ranked]
        if as_json:
            figures = {"m_fair": found.m_fair, "neutral_median": np.median(search.neutral.m_fair)}
            print(json.dumps(figures | {"partitionings": [vars(each) for each in placings]}))
        else:
            lines = [gerrymander_headline(search, {goal: found}), *(p.sentence for p in placings)]
            print(*lines, f"Saved as {out}", sep="\n")


def _scored_map(arguments: dict[str, Any]) -> tuple["ScoredMap", str, "Run | None"]:
    """The map that a command's arguments name, the score to use, and the map's run."""
    from spatialfair_core.audit.scored_map import load_map
    from spatialfair_core.runs.run import open_run

    prediction, labels, folder, matches = (
        arguments[name] for name in ("prediction", "labels", "run", "matches")
    )
    reading, base = options.label_options(arguments), arguments.get("base")
    with showing_passes("Reading the maps"):
        if prediction and labels and not (folder or base):
            run, scored = None, load_map(prediction, labels, match=matches or (), **reading)
        elif folder and not (prediction or labels or matches or reading.keys() - {"ignore"}):
            scored = (run := open_run(folder)).scored_map
            scored = scored.swapped() if base and scored.rival else scored
            scored = scored.ignoring(reading.get("ignore", ()))
        else:
            raise InputError("Give both --prediction and --labels, or else only --run.")
    options.print_notes(scored.notes)
    return scored, arguments["score"] or (run.record.settings.score if run else "f1"), run


def _stream(arguments: dict[str, Any], specs: list[str]) -> "Audit":
    from spatialfair_core.audit.streaming import score_files
    from spatialfair_core.runs.progress import Progress

    with cluster(arguments["scheduler"]) as executor, progress_bar() as on_progress:
        result = score_files(
            arguments["prediction"],
            arguments["labels"],
            specs,
            score=arguments["score"] or "f1",
            match=arguments["matches"] or (),
            executor=executor,
            on_progress=lambda share: on_progress(Progress(share, "Counting")),
            **options.label_options(arguments),
        )
    options.print_notes(result.notes)
    return result


def _save_audit(
    result: "Audit",
    run: "Run | None",
    hot_spots: Path | None,
    out: Path | None,
    report: Path | None,
) -> None:
    """Their places were checked before the work."""
    if hot_spots and (auditor := result.auditor):
        from spatialfair_core.partitionings.border_files import to_geojson
        from spatialfair_core.runs.storage import write_bytes

        tested = [{"p_value": spot.p_value} for spot in auditor.hot_spots]
        write_bytes(hot_spots, to_geojson(auditor.hot_spot_regions, tested).encode())
    if report:
        from spatialfair_core.reports.reporting import report_audit

        with showing_passes("Writing the report"):
            report_audit(result, run).save(report, overwrite=True)
    if out:
        from spatialfair_core.reports.exporting import export_audit

        export_audit(result, out, overwrite=True)


def _print_audit(result: "Audit", *, with_hot_spots: bool) -> None:
    from spatialfair_core.runs.findings import audit_findings as findings
    from spatialfair_core.runs.findings.run_findings import points

    print(findings.audit_headline(result))
    if with_hot_spots and result.auditor:
        print(findings.hot_spot_headline(result.auditor.hot_spots))
    rows = []
    for row in findings.ranking(result):
        chance = {"By chance": points(row["noise_floor"]), "Verdict": row["verdict"]}
        rows.append(
            {
                "Partitioning": row["partitioning"],
                "Scored": row["scored"],
                "Average gap": points(row["m_fair"]),
                **(chance if result.noise else {}),
                "Worst": f"{row['worst_partition']} ({points(row['worst_score'])})",
            }
        )
    print_table(rows)


def _inputs(arguments: dict[str, Any]) -> list[Path]:
    from spatialfair_core.runs.run import RUN_FILES

    run, specs = arguments["run"], [arguments.get("units"), *(arguments["partitionings"] or ())]
    given = (arguments[name] for name in ("prediction", "labels", "legend", "run"))
    of_run = [run / name for name in RUN_FILES] if run else []
    return [*filter(None, given), *of_run, *options.border_files(specs)]
