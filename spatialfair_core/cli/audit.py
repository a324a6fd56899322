"""`spatialfair audit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spatialfair_core.cli import options
from spatialfair_core.cli.map_options import (
    Matches,
    Prediction,
    RunFolder,
    input_files,
    scored_map_from,
)
from spatialfair_core.cli.terminal import (
    print_table,
    progress_bar,
    showing_passes,
)
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.audit.results import Audit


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
    is_class: options.IsClass = None,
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
    from spatialfair_core.io.border_specs import DEFAULT_SPEC
    from spatialfair_core.io.output_files import check_free

    check_free(filter(None, [hot_spots, out, report]), input_files(arguments), overwrite)
    options.check_report(report, overwrite)
    if out:
        from spatialfair_core.presentation.reports.partition_files import check_format

        check_format(out)
    specs = partitionings or [DEFAULT_SPEC]
    if no_noise_floor and not (hot_spots or run) and prediction and labels and can_stream(labels):
        result = _stream(arguments, specs)
    elif scheduler:
        raise InputError("--scheduler is for two rasters, with --no-noise-floor.")
    else:
        scored, chosen_score = scored_map_from(arguments)
        with showing_passes("Scoring"):
            result = Auditor(scored, chosen_score, seed).audit(
                specs, noise_floor=not no_noise_floor
            )
    _save_audit(result, hot_spots, out, report)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        _print_audit(result, with_hot_spots=bool(hot_spots))


def _stream(arguments: dict[str, Any], specs: list[str]) -> "Audit":
    from spatialfair_core.audit.streaming import score_files
    from spatialfair_core.jobs.progress import Progress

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
    options.print_notes((result.origin.notice, *result.notes))
    return result


def _save_audit(
    result: "Audit",
    hot_spots: Path | None,
    out: Path | None,
    report: Path | None,
) -> None:
    """Their places were checked before the work."""
    if hot_spots and (auditor := result.auditor):
        from spatialfair_core.io.border_files import to_geojson
        from spatialfair_core.io.output_files import write_bytes

        tested = [{"value": spot.score, "p_value": spot.p_value} for spot in auditor.hot_spots]
        write_bytes(hot_spots, to_geojson(auditor.hot_spot_regions, tested).encode())
    if report:
        from spatialfair_core.presentation.reports.builder import report_audit

        with showing_passes("Writing the report"):
            report_audit(result).save(report, overwrite=True)
    if out:
        from spatialfair_core.presentation.reports.exports import export_audit

        export_audit(result, out, overwrite=True)


def _print_audit(result: "Audit", *, with_hot_spots: bool) -> None:
    from spatialfair_core.metrics.units import points
    from spatialfair_core.presentation.findings import audit_findings as findings

    print(findings.audit_headline(result))
    if with_hot_spots and result.auditor:
        print(findings.hot_spot_headline(result.auditor.hot_spots, result.score.title))
    rows = []
    for row in findings.ranking(result):
        cells = {
            "Partitioning": row["partitioning"],
            "Scored": row["scored"],
            "Average gap": points(row["m_fair"]),
        }
        if noise := result.among_all.noise.get(row["partitioning"]):
            cells["By chance"] = findings.chance_span(noise.m_fair)
            cells["Class mix"] = points(row["class_mix"])
            cells["Verdict"] = row["verdict"]
        worst = f"{row['worst_partition']} ({points(row['worst_score'])})"
        cells["Worst served" if noise else "Lowest"] = worst if row["worst_partition"] else ""
        rows.append(cells)
    print_table(rows)
