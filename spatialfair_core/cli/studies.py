"""The commands that train many times: `compare` and `recommend`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, cast

import typer

from spatialfair_core.choices import MethodName, compared_methods
from spatialfair_core.cli import options
from spatialfair_core.cli.option_groups import SceneFiles, Training, TrainingForGoal
from spatialfair_core.cli.results import print_result, save_report
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt
from spatialfair_core.workers import cluster

_USUAL_METHODS = f"{', '.join(compared_methods(with_regional=False))}; for fair also regional"


def compare(
    out: Annotated[Path, typer.Option(help="The folder for the table and the runs.")],
    files: SceneFiles,
    choices: TrainingForGoal,
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", help="Repeatable.", show_default=_USUAL_METHODS),
    ] = None,
    alphas: Annotated[
        list[float] | None, typer.Option("--alpha", help="Repeatable.", show_default="0.01")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds, from --seed.")] = 3,
    protect: options.Protect = None,
    target: options.Target = None,
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
    report: options.Report = None,
) -> None:
    """Train several methods from one base model, over several seeds."""
    options.check_report(report, overwrite)
    settings, scene = choices.settings(), files.load()

    from spatialfair_core.jobs import comparison as comparison_job

    # A cluster's runs cannot be asked to stop early, so there Ctrl-C leaves at once.
    with nullcontext() if scheduler else stop_on_interrupt() as stop:
        with cluster(scheduler) as executor, progress_bar() as on_progress:
            comparison = comparison_job.compare(
                scene,
                out,
                settings,
                methods=cast(list[MethodName] | None, methods or None),  # Settings checks
                seeds=range(settings.seed, settings.seed + seeds),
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

            save_report(lambda: report_comparison(out), report, overwrite)


def recommend(
    out: Annotated[Path, typer.Option(help="The folder for the plans and the report.")],
    files: SceneFiles,
    choices: Training,
    count: Annotated[int, typer.Option(help="How many plans.")] = 3,
    parts: options.Parts = 8,
    balance: options.Balance = 0.05,
    overwrite: options.Overwrite = False,
) -> None:
    """Find a few partitionings to protect, and measure the room for bias that they leave."""
    settings, scene = choices.settings(), files.load()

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
