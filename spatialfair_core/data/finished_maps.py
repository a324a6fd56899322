"""A finished map and its reference, read from files onto one grid and one legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from spatialfair_core.data.class_maps import MASKED, MAX_CLASSES, ClassMap
from spatialfair_core.data.class_matching import (
    Match,
    check_same_legend,
    listed_values,
    matched_legend,
    matched_positions,
    parse_matches,
)
from spatialfair_core.data.class_rasters import class_frame, read_class_map
from spatialfair_core.data.fills import fill_notes, without_usual_nodata
from spatialfair_core.data.labels import (
    LabelOptions,
    is_field_data,
    narrowed,
    read_labels,
    stated_classes,
)
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.map_fills import Sampled, find_fills
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.files import Files, data_files
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.names import listed

_SAMPLE_SIDE = 1000


def load_map(
    prediction: Files,
    labels: Files,
    *,
    match: Sequence[str | Match] = (),
    **options: Unpack[LabelOptions],
) -> ScoredMap:
    """Read a finished map, and resample it to the grid of its reference `labels`.

    A second file in `prediction` is a rival model's map.

    Where the two use different class values, `match` says which go together, as in
    `["forest=4:1", "cleared=1,2,3:*"]`: NAME=MAP VALUES:REFERENCE VALUES, with * for the rest.
    Values that no match lists are not scored. `["same"]` skips the check for different legends.
    Where a second map has values of its own, they follow the first's: `"forest=4/40:1"`.
    """
    paths = data_files(prediction)
    if len(paths) > 2:
        raise InputError(f"There are {len(paths)} maps. Give one, or two to compare them.")
    read = read_labels(labels, class_frame(paths[0]), options)
    if is_field_data(read.path):
        matched = listed_values(parse_matches(match), "reference")
        read = read.without_likely_fills({"is_class": [*stated_classes(options), *matched]})
    reference, reference_path = read.classes, read.path
    notes = read.notes + alignment_notes(
        [(path, None) for path in paths], reference_path, reference.frame
    )
    maps = [read_class_map(path, reference.frame) for path in paths]
    options = narrowed(options, *(each.legend for each in (reference, *maps)))
    common = reconcile(reference, maps, reference_path, paths, match, options)
    notes += common.notes
    reference = reference.matched(common.true_positions, common.legend)
    maps = [
        m.matched(each, common.legend)
        for m, each in zip(maps, common.mapped_positions, strict=True)
    ]

    labelled = reference.class_counts().sum()
    for each in maps:
        reference.classes[each.classes == MASKED] = MASKED
    if (reference.classes == MASKED).all():
        raise no_common_pixels(paths[0], reference_path)
    notes += unmapped_notes(labelled - reference.class_counts().sum(), reference.noun)
    return ScoredMap(
        paths[0].stem,
        labels=reference,
        prediction=maps[0],
        ground=reference,
        search_labels=reference,
        rival=maps[1] if len(maps) > 1 else None,
        rival_name=paths[1].stem if len(maps) > 1 else "",
        notes=tuple(notes),
        origin=Origin.of_files(paths, reference_path, match, options),
    )


@dataclass(frozen=True)
class CommonLegend:
    """The position in `legend` of each value that is scored: the reference's, and each map's."""

    legend: Legend
    true_positions: dict[int, int]
    mapped_positions: list[dict[int, int]]
    notes: list[str]


def sample_step(frame: Frame) -> int:
    """Fills are judged on every n-th row and column, whether the maps are streamed or held."""
    return math.ceil(max(frame.shape) / _SAMPLE_SIDE)


def reconcile(
    reference: ClassMap,
    maps: list[ClassMap],
    reference_path: Path,
    paths: list[Path],
    match: Sequence[str | Match],
    options: LabelOptions,
) -> CommonLegend:
    """The rasters are whole, or else thinned by `sample_step`."""
    matches = parse_matches(match)
    by_map = [[each.for_map(at) for each in matches] for at in range(len(maps))]
    (reference, *maps), notes = _without_fills(
        [reference, *maps],
        [reference_path, *paths],
        [listed_values(matches, "reference"), *(listed_values(own, "mapped") for own in by_map)],
        options,
    )
    if matches:
        mapped = [
            matched_positions(each.legend, own, "mapped")
            for each, own in zip(maps, by_map, strict=True)
        ]
        true = matched_positions(reference.legend, matches, "reference")
        for each, found, path in zip(
            (reference, *maps), (true, *mapped), (reference_path, *paths), strict=True
        ):
            if unmatched := [c.value for c in each.legend.classes if c.value not in found]:
                notes.append(
                    f"In {path.name}, {listed(unmatched)} matched nothing, and is not scored."
                )
        if unseen := [match.name for at, match in enumerate(matches) if at not in true.values()]:
            notes.append(
                f"No reference class is {listed(unseen)}, so every such pixel counts as wrong."
            )
        return CommonLegend(matched_legend(matches), true, mapped, notes)
    if not match:
        check_same_legend(reference, maps, [reference_path, *paths])
    notes += _never_mapped(reference, maps[0], reference_path)
    classes = {c.value: c for each in (*maps, reference) for c in each.legend.classes}
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The maps have {len(classes)} classes between them, and the limit is {MAX_CLASSES}. "
            "Match them."
        )
    values = sorted(classes)
    true, *mapped = (
        {c.value: values.index(c.value) for c in each.legend.classes} for each in (reference, *maps)
    )
    return CommonLegend(Legend(tuple(classes[value] for value in values)), true, mapped, notes)


def _never_mapped(reference: ClassMap, mapped: ClassMap, path: Path) -> list[str]:
    counts, values = reference.class_counts(), {entry.value for entry in mapped.legend.classes}
    return [
        f"{entry.value} is {count / counts.sum():.0%} of {path.name} and never occurs in the map, "
        "so it all counts as wrong. If it means no data, ignore that value."
        for entry, count in zip(reference.legend.classes, counts, strict=True)
        if entry.value not in values and not entry.is_named and count >= counts.sum() / 100
    ]


def _without_fills(
    rasters: list[ClassMap], paths: list[Path], matched: list[list[int]], options: LabelOptions
) -> tuple[list[ClassMap], list[str]]:
    """The rasters, and notes. The reference is first, and `matched` values are classes."""
    step, stated = sample_step(rasters[0].frame), stated_classes(options)
    cleaned, samples, notes = [], [], []
    for raster, path, own in zip(rasters, paths, matched, strict=True):
        raster, assumed = without_usual_nodata(raster, path, stated)
        cleaned.append(raster)
        samples.append(Sampled(path, raster.legend, raster.classes[::step, ::step], stated + own))
        notes += assumed
    reference, *maps = samples
    if is_field_data(reference.path):  # its fills have gone already
        reference = replace(reference, classes=reference.values)
    fills = find_fills(reference, maps, options.get("ignore") or ())
    notes += [n for path, own in zip(paths, fills, strict=True) for n in fill_notes(own, path)]
    return [each.without(own) for each, own in zip(cleaned, fills, strict=True)], notes


def unmapped_notes(count: int, noun: str = "pixels") -> list[str]:
    return [f"{count:,} labelled {noun} have no prediction, and are not scored."] if count else []


def no_common_pixels(prediction: Path, reference: Path) -> InputError:
    return InputError(
        f"{prediction.name} has no valid pixels where {reference.name} has labels. Check that the "
        "two overlap, and their nodata values."
    )
