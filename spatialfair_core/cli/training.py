"""The commands that train and apply models."""

from pathlib import Path
from typing import Annotated

import typer

from spatialfair_core.choices import MethodName
from spatialfair_core.cli import options
from spatialfair_core.cli.option_groups import SceneFiles, TrainingForGoal
from spatialfair_core.cli.results import print_result, save_report
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster


def train(
    out: Annotated[Path, typer.Option(help="The folder for the run.")],
    files: SceneFiles,
    choices: TrainingForGoal,
    method: Annotated[MethodName, typer.Option(help="How to reach the goal.")] = "steer",
    protect: options.Protect = None,
    target: options.Target = None,
    alpha: Annotated[float, typer.Option(help="The most overall score to give up.")] = 0.01,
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
    settings = choices.settings(method=method, alpha=alpha, strength=strength, ascend=ascend)
    scene = files.load()

    from spatialfair_core.jobs import training

    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            run = training.train(
                scene,
                out,
                settings,
                protect=protect,
                target=target,
                overwrite=overwrite,
                on_progress=on_progress,
                stop=stop,
            )
        print_result(run, run.folder)
        if report:
            from spatialfair_core.presentation.reports.builder import report_run

            save_report(lambda: report_run(run), report, overwrite)


def resume(
    folder: Annotated[Path, typer.Argument(help="The --out of the interrupted command.")],
) -> None:
    """Finish a train, compare or recommend that was interrupted."""
    from spatialfair_core.jobs import resume as resume_job

    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            result = resume_job.resume(folder, on_progress=on_progress, stop=stop)
        print_result(result, folder)


def predict(
    run: Annotated[Path, typer.Option(help="The folder that train wrote.")],
    images: Annotated[list[Path], typer.Option("--image", help="The new image. Repeatable.")],
    out: Annotated[Path, typer.Option(help="The GeoTIFF to write.")],
    same_units: Annotated[
        bool, typer.Option("--same-units", help="Vouch for an image that seems rescaled.")
    ] = False,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Map a new image with a saved model."""
    from spatialfair_core.jobs import prediction
    from spatialfair_core.store.run import open_run

    with cluster(scheduler) as executor, progress_bar() as on_progress:
        try:
            warnings = prediction.predict(
                open_run(run),
                images,
                out,
                device=device,
                same_units=same_units,
                overwrite=overwrite,
                executor=executor,
                on_progress=on_progress,
            )
        except prediction.OtherUnitsError as error:
            raise InputError(f"{error} If it is in them already, add --same-units.") from error
    print(*warnings, f"Saved as {out}", sep="\n")
