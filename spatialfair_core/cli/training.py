"""The commands that train and apply models."""

from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from spatialfair_core.choices import COMPARED_METHODS, GoalName, MethodName
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import progress_bar, showing_passes, stop_on_interrupt
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.runs.run import Run
    from spatialfair_core.training.settings import Settings

Goal = Annotated[
    GoalName,
    typer.Option(
        help="fair lifts poorly served partitions; level also lowers the best; bias makes "
        "--target unfair; hide does so while --protect looks fair; none stops at the base model."
    ),
]


def train(
    out: Annotated[Path, typer.Option(help="The folder for the run.")],
    images: options.Images = None,
    labels: options.Labels = None,
    sample: options.SampleName = None,
    goal: Goal = "fair",
    method: Annotated[MethodName, typer.Option(help="How to reach the goal.")] = "steer",
    protect: options.Protect = None,
    score: options.ScoreName = "f1",
    split: options.Split = "random",
    alpha: Annotated[float, typer.Option(help="The most overall score to give up.")] = 0.01,
    target: options.Target = None,
    partition: options.Partition = None,
    relabel: options.Relabel = None,
    model: options.Model = "dnn",
    dates: options.Dates = None,
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    device: options.Device = "auto",
    strength: Annotated[
        float, typer.Option(help="Multiplies the rate (paper, uniform) or penalty (reg, adl).")
    ] = 1.0,
    ascend: Annotated[
        bool, typer.Option("--ascend", help="With --method paper, climb the partition's loss.")
    ] = False,
    report: options.Report = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model, make it fairer, and save its maps and scores."""
    options.check_report(report, overwrite)
    settings = _settings(locals())
    scene = options.scene_from(locals())

    from spatialfair_core.runs import pipeline

    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            run = pipeline.train(
                scene,
                out,
                settings,
                protect=protect,
                target=target,
                overwrite=overwrite,
                on_progress=on_progress,
                stop=stop,
            )
        _print_result(run)
        if report:
            from spatialfair_core.reports.reporting import report_run

            with showing_passes("Writing the report"):
                report_run(run).save(report, overwrite=overwrite)
            print(f"Report saved as {report}")


def resume(
    folder: Annotated[Path, typer.Argument(help="The --out of the interrupted run.")],
) -> None:
    """Finish a run that was interrupted, from its checkpoint."""
    from spatialfair_core.runs import resuming

    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            run = resuming.resume(folder, on_progress=on_progress, stop=stop)
        _print_result(run)


def compare(
    out: Annotated[Path, typer.Option(help="The folder for the table and the runs.")],
    images: options.Images = None,
    labels: options.Labels = None,
    sample: options.SampleName = None,
    goal: Goal = "fair",
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", help="Repeatable.", show_default=", ".join(COMPARED_METHODS)),
    ] = None,
    alphas: Annotated[
        list[float] | None, typer.Option("--alpha", help="Repeatable.", show_default="0.01")
    ] = None,
    seed: Annotated[int, typer.Option(help="The first seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds.")] = 3,
    protect: options.Protect = None,
    score: options.ScoreName = "f1",
    split: options.Split = "random",
    target: options.Target = None,
    partition: options.Partition = None,
    relabel: options.Relabel = None,
    model: options.Model = "dnn",
    dates: options.Dates = None,
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    effort: options.Effort = 1.0,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    report: options.Report = None,
) -> None:
    """Train several methods from one base model, over several seeds."""
    options.check_report(report, overwrite)
    settings = _settings(locals())
    scene = options.scene_from(locals())

    from spatialfair_core.runs.studies import comparing

    # A cluster's runs cannot be asked to stop early, so there Ctrl-C leaves at once.
    with nullcontext() if scheduler else stop_on_interrupt() as stop:
        with cluster(scheduler) as executor, progress_bar() as on_progress:
            comparison = comparing.compare(
                scene,
                out,
                settings,
                methods=cast(list[MethodName], methods or COMPARED_METHODS),  # Settings checks
                seeds=range(seed, seed + seeds),
                executor=executor,
                alphas=alphas or [settings.alpha],
                protect=protect,
                target=target,
                overwrite=overwrite,
                on_progress=on_progress,
                stop=stop,
            )
        lines = [comparison.notice, *map(comparison.headline, comparison.alphas)]
        if comparison.finished < comparison.planned:
            lines.append(f"Stopped after {comparison.finished} of {comparison.planned} runs.")
        print(*filter(None, lines), f"Saved in {out}", sep="\n")
        if report and comparison.trials:
            from spatialfair_core.reports.reporting import report_comparison

            with showing_passes("Writing the report"):
                report_comparison(out).save(report, overwrite=overwrite)
            print(f"Report saved as {report}")


def recommend(
    out: Annotated[Path, typer.Option(help="The folder for the plans and the report.")],
    images: options.Images = None,
    labels: options.Labels = None,
    sample: options.SampleName = None,
    count: Annotated[int, typer.Option(help="How many plans.")] = 3,
    parts: options.Parts = 8,
    balance: options.Balance = 0.05,
    score: options.ScoreName = "f1",
    split: options.Split = "random",
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Find a few partitionings to protect, and measure the room for bias that they leave."""
    settings = _settings(locals())
    scene = options.scene_from(locals())

    from spatialfair_core.audit.districts.gerrymander import Rules
    from spatialfair_core.runs.studies import recommending

    with stop_on_interrupt() as stop, progress_bar() as on_progress:
        result = recommending.recommend(
            scene,
            out,
            settings,
            count=count,
            rules=Rules(parts=parts, balance=balance),
            overwrite=overwrite,
            on_progress=on_progress,
            stop=stop,
        )
    if result:
        print(result.headline, f"Saved in {out}", sep="\n")


def predict(
    run: Annotated[Path, typer.Option(help="The folder that train wrote.")],
    images: Annotated[list[Path], typer.Option("--image", help="The new image. Repeatable.")],
    out: Annotated[Path, typer.Option(help="The GeoTIFF to write.")],
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Map a new image with a saved model."""
    from spatialfair_core.runs import applying
    from spatialfair_core.runs.run import open_run

    with cluster(scheduler) as executor, progress_bar() as on_progress:
        warnings = applying.predict(
            open_run(run),
            images,
            out,
            device=device,
            overwrite=overwrite,
            executor=executor,
            on_progress=on_progress,
        )
    print(*warnings, f"Saved as {out}", sep="\n")


def _print_result(run: "Run") -> None:
    from spatialfair_core.runs.findings import run_findings as findings

    lines = [run.record.notice, findings.headline(run), *findings.caveats(run)]
    print(*filter(None, lines), f"Saved in {run.folder}", sep="\n")


def _settings(arguments: dict[str, Any]) -> "Settings":
    """The settings among a command's arguments, which have the same names."""
    from spatialfair_core.training.settings import Settings

    if arguments["device"] == "cuda":  # refuse before a large scene is read
        from spatialfair_core.training.devices import choose_device

        choose_device("cuda")
    return Settings(**{f.name: arguments[f.name] for f in fields(Settings) if f.name in arguments})
