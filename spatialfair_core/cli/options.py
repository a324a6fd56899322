"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spatialfair_core.choices import ModelName, SplitKind
from spatialfair_core.errors import InputError

if TYPE_CHECKING:
    from spatialfair_core.scenes.scene import Scene

SPEC_HELP = "4x4, upto:5x5, 4x4+0.5 (offset), a file of borders, or FILE#COLUMN to merge them."

Images = Annotated[
    list[Path] | None, typer.Option("--image", help="An image. Repeat it to stack bands or dates.")
]
Labels = Annotated[Path | None, typer.Option(help="The raster of true classes.")]
SampleName = Annotated[
    str | None, typer.Option(help="In place of files: united-states, raleigh or farmland.")
]
Ignore = Annotated[list[int] | None, typer.Option(help="A label value to leave out. Repeatable.")]
ScoreName = Annotated[str, typer.Option(help="f1, macro, accuracy or class:NAME.")]
OptionalScore = Annotated[
    str | None,
    typer.Option(
        "--score", help="f1, macro, accuracy or class:NAME.", show_default="f1, or the run's"
    ),
]
Parts = Annotated[int, typer.Option(help="The number of districts.")]
Balance = Annotated[float, typer.Option(help="How far a district's size may stray from equal.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that already exist.")]
Split = Annotated[SplitKind, typer.Option(help="Hold out single pixels, or whole blocks.")]
Model = Annotated[ModelName, typer.Option(help="The base model's network.")]
Dates = Annotated[int | None, typer.Option(help="For the LSTM: how many dates the bands hold.")]
Effort = Annotated[float, typer.Option(help="Multiplies the steps after the base model.")]
Protect = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help=f"{SPEC_HELP} Repeatable.", show_default="upto:5x5"),
]
Target = Annotated[
    str | None, typer.Option(metavar="SPEC", help="For bias and hide: the one to make unfair.")
]
Partition = Annotated[
    str | None, typer.Option(metavar="NAME", help="Attack only this partition of the target.")
]
Relabel = Annotated[
    str | None, typer.Option(metavar="FROM=TO", help="In that partition, map one class as another.")
]


def scene_from(
    images: list[Path] | None, labels: Path | None, sample: str | None, ignore: list[int] | None
) -> "Scene":
    from spatialfair_core.scenes.samples import load_sample
    from spatialfair_core.scenes.scene import load_scene

    if sample and not (images or labels):
        scene = load_sample(sample, ignore=ignore or ())
    elif images and labels and not sample:
        scene = load_scene(images, labels, ignore=ignore or ())
    else:
        raise InputError("Give both --image and --labels, or else --sample.")
    for note in scene.notes:
        typer.echo(f"Note: {note}", err=True)
    return scene
