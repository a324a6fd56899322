"""`spatialfair audit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialfair_core.cli import options
from spatialfair_core.cli.option_groups import MapFiles
from spatialfair_core.cli.terminal import print_table, showing_passes
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.audit.auditor import Auditor
    from spatialfair_core.audit.results import Audit


def audit(
    files: MapFiles,
    base: Annotated[bool, typer.Option("--base", help="With --run: its base model.")] = False,
    partitionings: options.Partitionings = None,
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
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Score a map over partitionings (by default upto:5x5), and say which gaps are real."""
    from spatialfair_core.audit.auditor import Auditor
    from spatialfair_core.io.border_specs import DEFAULT_SPEC
    from spatialfair_core.io.output_files import check_free

    inputs = files.paths + options.border_files(partitionings)
    check_free(filter(None, [hot_spots, out, report]), inputs, overwrite)
    options.check_report(report, overwrite)
    if out:
        from spatialfair_core.presentation.reports.partition_files import check_format

        check_format(out)
    specs, lines = partitionings or [DEFAULT_SPEC], []
    streamed = no_noise_floor and not (hot_spots or files.run or base)
    if streamed and files.prediction and files.labels:
        from spatialfair_core.audit.streaming import score_files

        with cluster(scheduler) as executor, showing_passes("Counting"):
            result = score_files(
                files.prediction,
                files.labels,
                specs,
                score=files.score or "f1",
                match=files.match or (),
                executor=executor,
                **files.label_options,
            )
        options.print_notes((result.origin.notice, *result.notes))
    elif scheduler and not streamed:
        raise InputError("--scheduler is for two files, with --no-noise-floor.")
    else:
        auditor = Auditor(*files.load(base=base), seed)
        with showing_passes("Scoring"):
            result = auditor.audit(specs, noise_floor=not no_noise_floor)
        if hot_spots:
            lines.append(_save_hot_spots(auditor, hot_spots))
    _save_audit(result, out, report)
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        _print_audit(result, lines)


def _save_hot_spots(auditor: "Auditor", path: Path) -> str:
    """Returns the finding."""
    from spatialfair_core.io.border_files import to_geojson
    from spatialfair_core.io.output_files import write_bytes
    from spatialfair_core.presentation.findings.audit_findings import hot_spot_headline

    tested = [{"value": spot.score, "p_value": spot.p_value} for spot in auditor.hot_spots]
    write_bytes(path, to_geojson(auditor.hot_spot_regions, tested).encode())
    return hot_spot_headline(auditor.hot_spots, auditor.score)


def _save_audit(result: "Audit", out: Path | None, report: Path | None) -> None:
    """Their places were checked before the work."""
    if report:
        from spatialfair_core.presentation.reports.builder import report_audit

        with showing_passes("Writing the report"):
            report_audit(result).save(report, overwrite=True)
    if out:
        from spatialfair_core.presentation.reports.exports import export_audit

        export_audit(result, out, overwrite=True)


def _print_audit(result: "Audit", other_findings: list[str]) -> None:
    from spatialfair_core.presentation.findings import audit_findings as findings

    print(findings.audit_headline(result), *other_findings, sep="\n")
    rows, unit = [], result.score.unit
    for row in findings.ranking(result):
        gap, against = findings.ranking_cells(result, row)
        worst = f"{row['worst_partition']} ({unit.format(row['worst_score'])})"
        title = "Worst served" if against else unit.worst.capitalize()
        rows.append(gap | against | {title: worst if row["worst_partition"] else ""})
    print_table(rows)
