"""The commands that train and apply models."""

from pathlib import Path
from typing import Annotated

import typer

from spatialfair_core.choices import GoalName, MethodName
from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt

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
    seed: options.Seed = 0,
    effort: options.Effort = 1.0,
    strength: Annotated[
        float, typer.Option(help="Multiplies the rate (paper, uniform) or penalty (reg, adl).")
    ] = 1.0,
    ascend: Annotated[
        bool, typer.Option("--ascend", help="With --method paper, climb the partition's loss.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model, make it fairer, and save its maps and scores."""
    from spatialfair_core.training.settings import Settings

    settings = Settings(
        goal=goal,
        method=method,
        model=model,
        score=score,
        split=split,
        alpha=alpha,
        seed=seed,
        partition=partition,
        relabel=relabel,
        effort=effort,
        dates=dates,
        ascend=ascend,
        strength=strength,
    )
    scene = options.scene_from(images, labels, sample, ignore)

    from spatialfair_core.runs import findings, pipeline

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
        lines = [run.record.notice, findings.headline(run), *findings.caveats(run)]
        print(*filter(None, lines), f"Saved in {run.folder}", sep="\n")
