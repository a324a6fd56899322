"""Options that several commands share."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from spatialfair_core.choices import DeviceName, GoalName, ModelName, SplitKind
from spatialfair_core.cli.terminal import showing_passes
from spatialfair_core.errors import InputError

if TYPE_CHECKING:
    from spatialfair_core.data.labels import LabelOptions
    from spatialfair_core.data.scene import Scene
    from spatialfair_core.training.settings import Settings

SPEC_HELP = "4x4, upto:5x5, 4x4+0.5 (offset), a file of borders, or FILE#COLUMN to merge them."


def _of_labels(explanation: str, *names: str) -> Any:
    return typer.Option(*names, help=explanation, rich_help_panel="Reading the labels")


Images = Annotated[
    list[Path] | None,
    typer.Option("--image", help="An image, a folder or a zip. Repeat it to stack more."),
]
Labels = Annotated[
    Path | None, typer.Option(help="The true classes: a raster, points or polygons.")
]
SampleName = Annotated[
    str | None, typer.Option(help="In place of files: united-states, raleigh or farmland.")
]
Ignore = Annotated[list[int] | None, _of_labels("A value to leave out. Repeatable.")]
ZeroIsClass = Annotated[bool, _of_labels("Even where 0 only frames the scene.", "--zero-is-class")]
IsClass = Annotated[
    list[int] | None, _of_labels("A value such as 255 that is a class, and not a fill. Repeatable.")
]
LegendFile = Annotated[Path | None, _of_labels("A CSV of values, names and colours.")]
ClassColumn = Annotated[str | None, _of_labels("For points or polygons: their class.")]
WeightColumn = Annotated[str | None, _of_labels("For a stratified sample: their weight.")]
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
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
]
Report = Annotated[
    Path | None, typer.Option(metavar="F.html", help="Also write a report to forward.")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that already exist.")]
Goal = Annotated[
    GoalName,
    typer.Option(
        help="fair lifts poorly served partitions; level also lowers the best; bias makes "
        "--target unfair; hide does so while --protect looks fair; none stops at the base model."
    ),
]
Split = Annotated[
    SplitKind,
    typer.Option(
        help="random holds out single pixels, and blocks squares of them; auto holds out whole "
        "fields where the labels are polygons, and otherwise pixels."
    ),
]
Model = Annotated[ModelName, typer.Option(help="The base model's network.")]
Device = Annotated[DeviceName, typer.Option(help="cuda is an NVIDIA GPU; auto is the CPU.")]
Dates = Annotated[int | None, typer.Option(help="For the LSTM: how many dates the bands hold.")]
Effort = Annotated[float, typer.Option(help="Multiplies the steps after the base model.")]
Protect = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help=f"{SPEC_HELP} Repeatable.", show_default="upto:5x5"),
]
Partitionings = Annotated[
    list[str] | None,
    typer.Option("--partitioning", metavar="SPEC", help=f"{SPEC_HELP} Repeatable."),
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


def label_options(arguments: dict[str, Any]) -> "LabelOptions":
    """The options for labels among a command's arguments, which have the same names."""
    from spatialfair_core.data.labels import LabelOptions

    given = {name: arguments[name] for name in LabelOptions.__annotations__ if arguments.get(name)}
    return cast(LabelOptions, given)


def scene_from(arguments: dict[str, Any]) -> "Scene":
    from spatialfair_core.data.samples import load_sample
    from spatialfair_core.data.scene import load_scene

    images, labels, sample = (arguments[name] for name in ("images", "labels", "sample"))
    if sample and not (images or labels):
        scene = load_sample(sample, **label_options(arguments))
    elif images and labels and not sample:
        with showing_passes("Reading the files"):
            scene = load_scene(images, labels, **label_options(arguments))
    else:
        raise InputError("Give both --image and --labels, or else --sample.")
    print_notes(scene.notes)
    return scene


def border_files(specs: Sequence[str | None] | None) -> list[Path]:
    from spatialfair_core.io.border_specs import file_and_column

    return [file_and_column(spec)[0] for spec in specs or () if spec]


def check_report(report: Path | None, overwrite: bool) -> None:
    """Before the work, and not after it."""
    from spatialfair_core.io.output_files import check_free

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {report.name} is not. End it in .html.")
    check_free(filter(None, [report]), [], overwrite)


def settings_from(arguments: dict[str, Any]) -> "Settings":
    """The settings among a command's arguments, which have the same names."""
    from spatialfair_core.training.settings import Settings

    if arguments["device"] == "cuda":  # refuse before a large scene is read
        from spatialfair_core.training.devices import choose_device

        choose_device("cuda")
    return Settings(**{f.name: arguments[f.name] for f in fields(Settings) if f.name in arguments})


def print_notes(notes: Sequence[str | None]) -> None:
    for note in filter(None, notes):
        typer.echo(f"Note: {note}", err=True)
