"""The commands that train and apply models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialfair_core.choices import MethodChoice
from spatialfair_core.cli import options
from spatialfair_core.cli.option_groups import MapFiles, SceneFiles, Training, TrainingForGoal
from spatialfair_core.cli.results import print_result, save_report
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt
from spatialfair_core.errors import InputError
from spatialfair_core.workers import cluster

if TYPE_CHECKING:
    from spatialfair_core.store.run import Run


def train(
    out: Annotated[Path, typer.Option(help="The folder for the run.")],
    files: SceneFiles,
    choices: TrainingForGoal,
    method: Annotated[
        MethodChoice, typer.Option(help="auto is regional for the goal fair, or else steer.")
    ] = "auto",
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

    job = partial(training.train, scene, out, settings, protect=protect, target=target)
    _make_run(job, report, overwrite)


def repair(
    out: Annotated[Path, typer.Option(help="The folder for the repaired map and its scores.")],
    files: MapFiles,
    protect: options.Protect = None,
    place: options.Place = True,
    split: options.Split = "auto",
    block_size: options.BlockSize = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    report: options.Report = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Improve any model's finished map from labels, most of all where it is worst."""
    options.check_report(report, overwrite)
    scored, score = files.load()
    settings = Training(score, split, block_size, seed, device=device).settings(place=place)

    from spatialfair_core.jobs import repair as repair_job

    _make_run(partial(repair_job.repair, scored, out, settings, protect=protect), report, overwrite)


def _make_run(job: Callable[..., "Run"], report: Path | None, overwrite: bool) -> None:
    with stop_on_interrupt() as stop:
        with progress_bar() as on_progress:
            run = job(overwrite=overwrite, on_progress=on_progress, stop=stop)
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
    run: Annotated[Path, typer.Option(help="The folder that train or repair wrote.")],
    images: Annotated[
        list[Path],
        typer.Option("--image", help="The new image, or for a repair a map. Repeatable."),
    ],
    out: Annotated[Path, typer.Option(help="The GeoTIFF to write.")],
    same_units: Annotated[
        bool, typer.Option("--same-units", help="Vouch for an image that seems rescaled.")
    ] = False,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Map a new image with a saved model."""
    from spatialfair_core.jobs import model_inputs, prediction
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
        except model_inputs.OtherUnitsError as error:
            raise InputError(f"{error} If it is in them already, add --same-units.") from error
    print(*warnings, f"Saved as {out}", sep="\n")
