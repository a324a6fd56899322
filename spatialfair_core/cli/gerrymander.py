"""`spatialfair gerrymander`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from spatialfair_core.choices import Extreme
from spatialfair_core.cli import options
from spatialfair_core.cli.option_groups import MapFiles
from spatialfair_core.cli.terminal import progress_bar, stop_on_interrupt


def gerrymander(
    goal: Annotated[Extreme, typer.Option(help="How the map should look.")],
    out: Annotated[Path, typer.Option(help="The plan: GeoJSON or, ending in .tif, a zone raster.")],
    files: MapFiles,
    parts: options.Parts = 8,
    balance: options.Balance = 0.05,
    compactness: Annotated[
        float, typer.Option(help="From 0, any shape, to 1, borders as short as a neutral plan's.")
    ] = 0.3,
    units: Annotated[
        str | None, typer.Option(metavar="SPEC", help="Build from these areas, and not from tiles.")
    ] = None,
    partitionings: Annotated[
        list[str] | None,
        typer.Option("--partitioning", metavar="SPEC", help="Borders to rank among neutral plans."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="Search for this long. The seed then no longer fixes the plan."),
    ] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Search for connected, balanced districts that make one map look fairest or unfairest."""
    import numpy as np

    from spatialfair_core.districts.gerrymander import Gerrymander, Rules
    from spatialfair_core.districts.placing import place
    from spatialfair_core.io.border_files import write_borders
    from spatialfair_core.io.border_specs import resolve_one, resolve_specs
    from spatialfair_core.io.output_files import check_free, staged
    from spatialfair_core.jobs.progress import Progress
    from spatialfair_core.presentation.findings.audit_findings import gerrymander_headline

    rules = Rules(parts=parts, balance=balance, compactness=compactness)
    inputs = files.paths + options.border_files([units, *(partitionings or ())])
    check_free([out], inputs, overwrite)
    scored, chosen_score = files.load()
    areas = resolve_one(units, scored.frame) if units else None
    ranked = resolve_specs(partitionings or [], scored.frame)
    search = Gerrymander(scored, rules, units=areas, score=chosen_score, seed=seed)
    with stop_on_interrupt() as stop:
        with staged(out.parent) as stage, progress_bar() as on_progress:
            for found in search.search(goal, seconds):
                on_progress(Progress(found.progress, f"Searching for the {goal} plan"))
                if stop.is_set():
                    break
            write_borders(stage / out.name, found.regions)
        placings = [place(search, each) for each in ranked]
        if as_json:
            figures = {"m_fair": found.m_fair, "neutral_median": np.median(search.neutral.m_fair)}
            print(json.dumps(figures | {"partitionings": [vars(each) for each in placings]}))
        else:
            lines = [gerrymander_headline(search, {goal: found}), *(p.sentence for p in placings)]
            print(*lines, f"Saved as {out}", sep="\n")
