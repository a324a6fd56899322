"""The data, settings and commands that reproduce a result. No folder is named."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from typing import Any

from spatialfair_core.audit.results import Audit
from spatialfair_core.choices import GOAL_TITLES, METHOD_TITLES
from spatialfair_core.data.class_matching import Match, parse_matches
from spatialfair_core.data.sampling_units import units_title
from spatialfair_core.geometry.grids import MAX_FAMILY_SIDE, Grid, grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_files import to_geojson
from spatialfair_core.names import distinct_names, file_stem, listed
from spatialfair_core.presentation.reports.document import Recipe
from spatialfair_core.store.comparison import BASE, TITLES, Comparison
from spatialfair_core.store.run import Run, SceneRecord
from spatialfair_core.training.settings import Settings

_LINE = 78
_EARLIER_RUN = "earlier-run"


def audit_recipe(audit: Audit) -> Recipe:
    origin, borders = audit.origin, _Borders(audit.partitionings)
    matches = parse_matches(origin.match)
    facts = {
        "Map": listed(origin.maps),
        "Labels": origin.labels,
        **({"Classes matched": "; ".join(map(_in_words, matches))} if matches else {}),
        "Scored": f"{audit.score.title} on {audit.scores.pixels:,} {audit.noun}",
        "Borders": _names(audit.partitionings),
    }
    source = {"prediction": origin.maps[0], "labels": origin.labels, "match": origin.match}
    command = _audit_command(audit, source | origin.reading, borders)
    return Recipe(facts, [command], borders.files, _name_clashes([*origin.maps[:1], origin.labels]))


def run_recipe(run: Run, audit: Audit, *, of_run: bool) -> Recipe:
    """For the report `of_run`, or for that of the `audit` of its test pixels."""
    borders, settings = (
        _Borders([*run.config.partitionings, *audit.partitionings]),
        run.record.settings,
    )
    repaired = run.record.scene.repaired
    options = _training_options(run, borders) | {"out": "run"}
    training = _command("repair" if repaired else "train", options)
    source = {"run": "run", "base": audit.origin.is_base_model, **audit.origin.reading}
    facts = _run_facts(run) | {"Method": _method_title(run), "Seed": str(settings.seed)}
    others = borders.specs(
        [each for each in audit.partitionings if each not in run.config.partitionings]
    )
    export = _command("export", {"run": "run", "partitioning": others, "out": "report.html"})
    last = export if of_run else _audit_command(audit, source, borders)
    if run.record.own_network:
        note = "The run used its author's own network. Train that from Python, into the folder run."
        return Recipe(facts, [last], borders.files, [note])
    notes = _name_clashes([*run.record.scene.images, run.record.scene.labels])
    if repaired and repaired.of_run:
        notes.append(f"{_EARLIER_RUN} stands for the folder of the run whose map was repaired.")
    if run.record.stopped:
        notes.append("The run was stopped early, and this trains it to its end.")
    return Recipe(facts, [training, last], borders.files, notes)


def comparison_recipe(comparison: Comparison, run: Run) -> Recipe:
    """`run` is any of its runs."""
    borders = _Borders(run.config.partitionings)
    seeds = sorted({trial.seed for trial in comparison.trials})
    methods = [each for each in comparison.methods if each != BASE]
    options = _training_options(run, borders) | {"method": methods, "alpha": comparison.alphas}
    series = [(seed, 1) for seed in seeds]
    if seeds[-1] - seeds[0] == len(seeds) - 1:
        series = [(seeds[0], len(seeds))]
    commands = [
        _command(
            "compare",
            options
            | {
                "seed": seed,
                "seeds": count,
                "out": f"methods-{seed}",
                "report": f"methods-{seed}.html",
            },
        )
        for seed, count in series
    ]
    facts = _run_facts(run) | {
        "α": listed(f"{100 * alpha:g}" for alpha in comparison.alphas) + " of 100 points",
        "Methods": listed(TITLES[each] for each in methods),
        "Seeds": listed(seeds),
    }
    return Recipe(facts, commands, borders.files)


class _Borders:
    """Specs for partitionings, with a file for each that is not a grid."""

    def __init__(self, partitionings: Sequence[Partitioning]) -> None:
        own = list(dict.fromkeys(each for each in partitionings if not isinstance(each, Grid)))
        stems = distinct_names(file_stem(each.name) for each in own)
        self._names = {each: f"{stem}.geojson" for each, stem in zip(own, stems, strict=True)}
        self.files = {name: to_geojson(each) for each, name in self._names.items()}

    def specs(self, partitionings: Sequence[Partitioning]) -> list[str]:
        found: list[str] = []
        for _, group in groupby(partitionings, type):
            *_, last = members = list(group)
            if isinstance(last, Grid) and len(members) > 1 and members == _family_up_to(last):
                found.append(f"upto:{last.name}")
            else:
                found += [
                    each.spec if isinstance(each, Grid) else self._names[each] for each in members
                ]
        return found


def _family_up_to(grid: Grid) -> list[Grid]:
    too_fine = max(grid.rows, grid.cols) > MAX_FAMILY_SIDE
    return [] if too_fine else grid_family(grid.frame, grid.rows, grid.cols, grid.offset)


def _name_clashes(names: list[str]) -> list[str]:
    note = "Some of the files have the same name. Give each one's own path in the command."
    return [note] if len(set(names)) < len(names) else []


def _in_words(match: Match) -> str:
    mapped, true = (
        "all others" if v is None else listed(v, 255) or "none"
        for v in (match.mapped, match.reference)
    )
    return f"{match.name} is {mapped} in the map and {true} in the labels"


def _names(partitionings: Sequence[Partitioning]) -> str:
    return listed((each.name for each in partitionings), 150)


def _run_facts(run: Run) -> dict[str, str]:
    record, scene, settings = run.record, run.record.scene, run.record.settings
    size = f"{run.frame.height:,} × {run.frame.width:,} pixels, {run.frame.crs_name}"
    files = f"{listed(scene.images)}, with labels from {scene.labels}"
    network = "The author's own" if record.own_network else settings.model.upper()
    bands = "" if scene.repaired else f"{len(scene.bands)} bands; "
    split = units_title(record.block_size, record.whole_fields)
    return {
        "Data": f"The sample {scene.name}" if scene.sample else files,
        "Scene": f"{size}; {bands}{len(scene.legend)} classes",
        **(
            {"Bands read as": _band_classes(scene)}
            if scene.repaired and scene.repaired.band_values
            else {}
        ),
        "Trained": f"{record.created:%Y-%m-%d}, with SpatialFair {record.version}",
        "Goal": f"{GOAL_TITLES[settings.goal]}, in {run.config.score.title}",
        "Protected": _names(run.config.protected),
        **({"Target": run.config.target.name} if run.config.target else {}),
        **({} if scene.repaired else {"Network": network}),
        "Split": f"Cross-validated by {split}" if record.cross_validated else f"By {split}",
        "α": f"{100 * settings.alpha:g} of 100 points",
    }


def _band_classes(scene: SceneRecord) -> str:
    assert scene.repaired
    names = {value: scene.legend[at].name for value, at in scene.repaired.positions}
    return listed((names.get(each, "unused") for each in scene.repaired.band_values), 255)


def _method_title(run: Run) -> str:
    title, settings = METHOD_TITLES[run.config.method], run.record.settings
    return (
        f"{title}, blind to place"
        if settings.method == "regional" and not settings.place
        else title
    )


def _training_options(run: Run, borders: _Borders) -> dict[str, Any]:
    scene, settings, config = run.record.scene, run.record.settings, run.config
    changed = {
        each.name: getattr(settings, each.name)
        for each in fields(Settings)
        if getattr(settings, each.name) != each.default or each.name == "seed"
    }
    changed["no_place"] = not changed.pop("place", True)
    if scene.repaired:
        del changed["method"]
    return {
        **_source_options(scene),
        **changed,
        "protect": borders.specs(config.protected),
        "target": borders.specs([config.target] if config.target else []),
    }


def _source_options(scene: SceneRecord) -> dict[str, Any]:
    reading = {"ignore": scene.ignore, **scene.reading}
    if not scene.repaired:
        files = {"image": scene.images, "labels": scene.labels}
        return ({"sample": scene.sample} if scene.sample else files) | reading
    if scene.repaired.of_run:
        return {"run": _EARLIER_RUN}
    return {
        "prediction": scene.images,
        "labels": scene.labels,
        "match": scene.repaired.match,
    } | reading


def _audit_command(audit: Audit, source: dict[str, Any], borders: _Borders) -> str:
    options = {
        "partitioning": borders.specs(audit.partitionings),
        "score": audit.score_name,
        "no_noise_floor": audit.reach is None,
        "seed": audit.seed,
        "report": "report.html",
    }
    return _command("audit", source | options)


def _command(name: str, options: Mapping[str, Any]) -> str:
    """Wrapped by hand, so that it can still be pasted from a PDF."""
    lines = [f"spatialfair {name}"]
    for option, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is None or value is False:
                continue
            flag = f"--{option.replace('_', '-')}"
            words = flag if value is True else shlex.join([flag, str(value)])
            if len(lines[-1]) + len(words) > _LINE:
                lines.append(" ")
            lines[-1] += f" {words}"
    return " \\\n".join(lines)
