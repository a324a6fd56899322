"""`spatialfair export`: a saved result as one file."""

from pathlib import Path
from typing import Annotated

import typer

from spatialfair_core.cli import options
from spatialfair_core.cli.terminal import showing_passes
from spatialfair_core.errors import InputError


def export(
    out: Annotated[
        Path,
        typer.Option(
            help="Ending in .zip, the whole run; .html, a report; .gif, the replay; .csv, "
            ".geojson or .gpkg, the partitions with their scores."
        ),
    ],
    run: Annotated[Path | None, typer.Option(help="The folder that train wrote.")] = None,
    comparison: Annotated[
        Path | None, typer.Option(help="For a report: the folder that compare wrote.")
    ] = None,
    partitionings: options.Partitionings = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Save a run as one file: whole, or as a report, an animation or a table of scores."""
    from spatialfair_core.io.output_files import check_free
    from spatialfair_core.presentation.reports.builder import report_comparison
    from spatialfair_core.presentation.reports.exports import export_run
    from spatialfair_core.store.run import open_run

    check_free([out], options.border_files(partitionings), overwrite=True)  # no input is replaced
    with showing_passes("Exporting"):
        if run and not comparison:
            export_run(open_run(run), out, partitionings or (), overwrite=overwrite)
        elif comparison and not (run or partitionings):
            options.check_report(out, overwrite)
            report_comparison(comparison).save(out, overwrite=overwrite)
        else:
            raise InputError("Give --run, or else only --comparison.")
    print(f"Saved as {out}")
