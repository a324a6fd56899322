"""The options that name a map to judge: two files, or a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import (
    showing_passes,
)
from spatialfair_core.errors import InputError

if TYPE_CHECKING:
    from spatialfair_core.data.scored_map import ScoredMap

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


def scored_map_from(arguments: dict[str, Any]) -> tuple["ScoredMap", str]:
    """The map that a command's arguments name, and the score to use."""
    from spatialfair_core.data.finished_maps import load_map
    from spatialfair_core.store.run import open_run

    prediction, labels, folder, matches = (
        arguments[name] for name in ("prediction", "labels", "run", "matches")
    )
    reading, base = options.label_options(arguments), arguments.get("base")
    with showing_passes("Reading the maps"):
        if prediction and labels and not (folder or base):
            run, scored = None, load_map(prediction, labels, match=matches or (), **reading)
        elif folder and not (prediction or labels or matches or reading.keys() - {"ignore"}):
            scored = (run := open_run(folder)).scored_map
            scored = scored.swapped() if base and scored.rival else scored
            scored = scored.ignoring(reading.get("ignore", ()))
        else:
            raise InputError("Give both --prediction and --labels, or else only --run.")
    options.print_notes((scored.origin.notice, *scored.notes))
    return scored, arguments["score"] or (run.record.settings.score if run else "f1")


def input_files(arguments: dict[str, Any]) -> list[Path]:
    from spatialfair_core.store.run import RUN_FILES

    run, specs = arguments["run"], [arguments.get("units"), *(arguments["partitionings"] or ())]
    given = (arguments[name] for name in ("prediction", "labels", "legend", "run"))
    of_run = [run / name for name in RUN_FILES] if run else []
    return [*filter(None, given), *of_run, *options.border_files(specs)]
