"""Single options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from spatialfair_core.choices import DeviceName, SplitKind
from spatialfair_core.errors import InputError

SPEC_HELP = "4x4, upto:5x5, 4x4+0.5 (offset), a file of borders, or FILE#COLUMN to merge them."
SCORE_HELP = "Such as f1, macro, accuracy, iou, class:NAME, users:NAME or producers:NAME."

Labels = Annotated[
    Path | None, typer.Option(help="The true classes: a raster, points or polygons.")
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
Place = Annotated[
    bool, typer.Option("--place/--no-place", help="Whether regional may use where a pixel lies.")
]
Split = Annotated[
    SplitKind,
    typer.Option(
        help="random holds out single pixels, and blocks squares of them. auto holds out squares "
        "for regional; for other methods, polygons' whole fields or else pixels."
    ),
]
BlockSize = Annotated[
    int | None, typer.Option(help="The side of those squares, in pixels.", show_default="chosen")
]
Device = Annotated[DeviceName, typer.Option(help="cuda is an NVIDIA GPU; auto is the CPU.")]
Protect = Annotated[
    list[str] | None,
    typer.Option(metavar="SPEC", help=f"{SPEC_HELP} Repeatable.", show_default="upto:5x5"),
]
Target = Annotated[
    str | None, typer.Option(metavar="SPEC", help="For bias and hide: the one to make unfair.")
]
Partitionings = Annotated[
    list[str] | None,
    typer.Option("--partitioning", metavar="SPEC", help=f"{SPEC_HELP} Repeatable."),
]


def border_files(specs: Sequence[str | None] | None) -> list[Path]:
    from spatialfair_core.io.border_specs import file_and_column

    return [file_and_column(spec)[0] for spec in specs or () if spec]


def check_report(report: Path | None, overwrite: bool) -> None:
    """Before the work, and not after it."""
    from spatialfair_core.io.output_files import check_free

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {report.name} is not. End it in .html.")
    check_free(filter(None, [report]), [], overwrite)


def print_notes(notes: Sequence[str | None]) -> None:
    for note in filter(None, notes):
        typer.echo(f"Note: {note}", err=True)
