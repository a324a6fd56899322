"""The commands that train many times: `compare` and `recommend`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, cast

import typer

from spatialfair_core.choices import COMPARED_METHODS, MethodName
from spatialfair_core.cli import options
from spatialfair_core.cli.results import print_result
from spatialfair_core.cli.terminal import progress_bar, showing_passes, stop_on_interrupt
from spatialfair_core.workers import cluster


def compare(
    out: Annotated[Path, typer.Option(help="The folder for the table and the runs.")],
    images: options.Images = None,
    labels: options.Labels = None,
    sample: options.SampleName = None,
    goal: options.Goal = "fair",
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
    split: options.Split = "auto",
    target: options.Target = None,
    partition: options.Partition = None,
    relabel: options.Relabel = None,
    model: options.Model = "dnn",
    dates: options.Dates = None,
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    is_class: options.IsClass = None,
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
    settings = options.settings_from(locals())
    scene = options.scene_from(locals())

    from spatialfair_core.jobs import comparison as comparison_job

    # A cluster's runs cannot be asked to stop early, so there Ctrl-C leaves at once.
    with nullcontext() if scheduler else stop_on_interrupt() as stop:
        with cluster(scheduler) as executor, progress_bar() as on_progress:
            comparison = comparison_job.compare(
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
        print_result(comparison, out)
        if report and comparison.finished == comparison.planned:  # or it would block the rerun
            from spatialfair_core.presentation.reports.builder import report_comparison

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
    split: options.Split = "auto",
    ignore: options.Ignore = None,
    zero_is_class: options.ZeroIsClass = False,
    is_class: options.IsClass = None,
    legend: options.LegendFile = None,
    class_column: options.ClassColumn = None,
    weight_column: options.WeightColumn = None,
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Find a few partitionings to protect, and measure the room for bias that they leave."""
    settings = options.settings_from(locals())
    scene = options.scene_from(locals())

    from spatialfair_core.districts.gerrymander import Rules
    from spatialfair_core.jobs import recommendation

    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            result = recommendation.recommend(
                scene,
                out,
                settings,
                count=count,
                rules=Rules(parts=parts, balance=balance),
                overwrite=overwrite,
                on_progress=on_progress,
                stop=stop,
            )
        print_result(result, out)
