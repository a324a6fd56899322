"""The commands that look at a map without training."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spatialfair_core.choices import Extreme
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import print_table, progress_bar, stop_on_interrupt
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.audit.scored_map import ScoredMap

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
Partitionings = Annotated[
    list[str] | None,
    typer.Option("--partitioning", metavar="SPEC", help=f"{options.SPEC_HELP} Repeatable."),
]


def audit(
    prediction: Prediction = None,
    labels: options.Labels = None,
    run: RunFolder = None,
    partitionings: Partitionings = None,
    score: options.OptionalScore = None,
    no_noise_floor: Annotated[
        bool, typer.Option("--no-noise-floor", help="Only score, for maps of any size.")
    ] = False,
    hot_spots: Annotated[
        Path | None, typer.Option(help="Scan for badly served regions, and write them as GeoJSON.")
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
    from spatialfair_core.audit.auditor import Auditor
    from spatialfair_core.partitionings.border_files import to_geojson
    from spatialfair_core.partitionings.specs import DEFAULT_SPEC
    from spatialfair_core.runs.findings import audit_findings as findings
    from spatialfair_core.runs.findings.run_findings import points
    from spatialfair_core.runs.progress import Progress
    from spatialfair_core.runs.storage import check_free, write_bytes

    check_free(
        filter(None, [hot_spots]), _inputs(prediction, labels, run, partitionings), overwrite
    )
    specs, spots = partitionings or [DEFAULT_SPEC], None
    if no_noise_floor and not (hot_spots or run) and prediction and labels and _is_raster(labels):
        from spatialfair_core.audit.streaming import score_files

        reading = options.label_options(locals())
        with cluster(scheduler) as executor, progress_bar() as on_progress:
            result = score_files(
                prediction,
                labels,
                specs,
                score=score or "f1",
                match=matches or (),
                executor=executor,
                on_progress=lambda share: on_progress(Progress(share, "Counting")),
                **reading,
            )
        options.print_notes(result.notes)
    elif scheduler:
        raise InputError("--scheduler is for two rasters, with --no-noise-floor.")
    else:
        scored, usual_score = _scored_map(locals())
        auditor = Auditor(scored, score or usual_score, seed)
        result = auditor.audit(specs, noise_floor=not no_noise_floor)
        if hot_spots:
            spots = auditor.hot_spots
            tested = [{"p_value": spot.p_value} for spot in spots]
            write_bytes(hot_spots, to_geojson(auditor.hot_spot_regions, tested).encode())
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    print(findings.audit_headline(result))
    if spots is not None:
        print(findings.hot_spot_headline(spots))
    rows = [
        {
            "Partitioning": row["partitioning"],
            "Scored": row["scored"],
            "Average gap": points(row["m_fair"]),
            **(
                {"By chance": points(row["noise_floor"]), "Verdict": row["verdict"]}
                if result.noise
                else {}
            ),
            "Worst": f"{row['worst_partition']} ({points(row['worst_score'])})",
        }
        for row in findings.ranking(result)
    ]
    print_table(rows)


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
    check_free(
        [out], _inputs(prediction, labels, run, [units or "", *(partitionings or [])]), overwrite
    )
    scored, usual_score = _scored_map(locals())
    areas = resolve_one(units, scored.frame) if units else None
    ranked = resolve_specs(partitionings or [], scored.frame)
    search = Gerrymander(scored, rules, units=areas, score=score or usual_score, seed=seed)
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


def _scored_map(arguments: dict[str, Any]) -> tuple["ScoredMap", str]:
    """The map that a command's arguments name, and the score to use where none is given."""
    prediction, labels, run, matches = (
        arguments[n] for n in ("prediction", "labels", "run", "matches")
    )
    reading = options.label_options(arguments)
    if prediction and labels and not run:
        from spatialfair_core.audit.scored_map import load_map

        scored, score = load_map(prediction, labels, match=matches or (), **reading), "f1"
    elif run and not (prediction or labels or matches or reading.keys() - {"ignore"}):
        from spatialfair_core.runs.run import open_run

        opened = open_run(run)
        scored, score = (
            opened.scored_map.ignoring(reading.get("ignore", ())),
            opened.record.settings.score,
        )
    else:
        raise InputError("Give both --prediction and --labels, or else only --run.")
    options.print_notes(scored.notes)
    return scored, score


def _is_raster(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff", ".jp2", ".nc")


def _inputs(
    prediction: Path | None, labels: Path | None, run: Path | None, specs: list[str] | None
) -> list[Path]:
    from spatialfair_core.runs.run import RUN_FILES

    of_run = [run / name for name in RUN_FILES] if run else []
    borders = [Path(spec.partition("#")[0]) for spec in specs or [] if spec]
    return [*filter(None, (prediction, labels)), *of_run, *borders]
