"""A finished map and its reference, read from files onto one grid and one legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from spatialfair_core.data.class_matching import (
    Match,
    check_band_order,
    check_same_legend,
    listed_values,
    matched_legend,
    matched_positions,
    parse_matches,
)
from spatialfair_core.data.class_rasters import (
    MeasurementError,
    read_class_map,
    read_classes_at,
)
from spatialfair_core.data.labels import (
    LabelOptions,
    is_field_data,
    label_file,
    narrowed,
    read_labels,
    stated_classes,
)
from spatialfair_core.data.layers import MAX_CLASSES, Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.map_fills import without_fills
from spatialfair_core.data.measurements import load_measurements
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.probabilities import (
    Probabilities,
    band_legend,
    band_values,
    has_a_band_for_each_class,
    is_one_probability,
    map_frame,
    read_likeliest,
)
from spatialfair_core.data.scene import Scene, SceneSource
from spatialfair_core.data.scored_map import ScoredMap, map_files
from spatialfair_core.errors import InputError
from spatialfair_core.io.files import Files
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.names import listed


def load_map(
    prediction: Files,
    labels: Files,
    *,
    match: Sequence[str | Match] = (),
    **options: Unpack[LabelOptions],
) -> ScoredMap:
    """Read a finished map, and resample it to the grid of its reference `labels`.

    A map holds classes, or probabilities with one band a class. For two classes, one band from 0
    to 1 will do. A second file in `prediction` is a rival model's map.

    Where the two use different class values, `match` says which go together, as in
    `["forest=4:1", "cleared=1,2,3:*"]`: NAME=MAP VALUES:REFERENCE VALUES, with * for the rest.
    Values that no match lists are not scored. `["same"]` skips the check for different legends.
    Where a second map has values of its own, they follow the first's: `"forest=4/40:1"`.

    Rasters that all look like measurements are read by `load_measurements`.
    """
    paths = map_files(prediction)
    try:
        return _load_classes(paths, labels, match, options)
    except MeasurementError:
        if match or not all(map(_is_measurement, [label_file(labels), *paths])):
            raise
    return load_measurements(paths, labels, **options)


def _load_classes(
    paths: list[Path], labels: Files, match: Sequence[str | Match], options: LabelOptions
) -> ScoredMap:
    by_band = [has_a_band_for_each_class(path) for path in paths]
    read = read_labels(labels, map_frame(paths[0], by_band=by_band[0]), options)
    if is_field_data(read.path):
        matched = listed_values(parse_matches(match), "reference")
        read = read.without_likely_fills({"is_class": [*stated_classes(options), *matched]})
    reference, frame = read.layer, read.layer.frame
    notes = read.notes + alignment_notes([(path, None) for path in paths], read.path, frame)
    found = [
        _read_map([read.path, path], banded, reference, match)
        for path, banded in zip(paths, by_band, strict=True)
    ]
    maps, notes = [each.layer for each in found], notes + [n for each in found for n in each.notes]
    options = narrowed(options, *(each.legend for each in (reference, *maps)))
    common = reconcile(reference, maps, read.path, paths, match, options)
    reference, *maps = (
        layer.matched(positions, common.legend)
        for layer, positions in zip((reference, *maps), common.positions, strict=True)
    )
    labelled = reference.count()
    for each in maps:
        reference.values[each.values == MASKED] = MASKED
    notes += common.notes + unmapped_notes(labelled - reference.count(), reference.noun)
    origin = Origin.of_files(paths, read.path, match, options)
    scored = ScoredMap.of_files(reference, *maps, notes=notes, origin=origin)
    scene = Scene(
        origin.name,
        Probabilities.of(paths[0], frame, common.legend, common.positions[1], found[0].band_values),
        reference,
        read.path,
        SceneSource.of(origin.name, paths[0], labels, options),
        {"Not scored": math.prod(frame.shape) - reference.pixel_count()},
        scored.notes,
        maps[0].preview,
        origin,
    )
    return replace(scored, scene=scene)


@dataclass(frozen=True, eq=False)
class _Map:
    """A map's likeliest classes. For a raster of probabilities, also the class of each band."""

    layer: Layer
    band_values: list[int] | None = None
    notes: tuple[str, ...] = ()


def _read_map(
    paths: list[Path], by_band: bool, reference: Layer, match: Sequence[str | Match]
) -> _Map:
    """`paths` are the reference's and the map's."""
    path = paths[1]
    if not by_band:
        try:
            if reference.points:
                return _Map(read_classes_at(path, reference))
            return _Map(read_class_map(path, reference.frame))
        except MeasurementError:
            if len(reference.legend) != 2 or not is_one_probability(path):
                raise
    values = None if parse_matches(match) else band_values(path, reference.legend)
    legend, own, note = band_legend(path, reference.legend, values)
    layer = read_likeliest(path, reference, legend, own)
    if not match or (values is None and not parse_matches(match)):
        check_band_order(reference, layer, paths, own, sure=values is not None)
    return _Map(layer, own, (note,))


def _is_measurement(path: Path) -> bool:
    try:
        read_class_map(path)
    except InputError as error:
        return isinstance(error, MeasurementError)
    return False


@dataclass(frozen=True)
class CommonLegend:
    """The position in `legend` of each value that is scored: the reference's, and each map's."""

    legend: Legend
    positions: list[dict[int, int]]
    notes: list[str]


def reconcile(
    reference: Layer,
    maps: list[Layer],
    reference_path: Path,
    paths: list[Path],
    match: Sequence[str | Match],
    options: LabelOptions,
) -> CommonLegend:
    """The rasters are whole, or else their previews."""
    matches, paths = parse_matches(match), [reference_path, *paths]
    by_map = [[each.for_map(at) for each in matches] for at in range(len(maps))]
    named = [listed_values(matches, "reference"), *(listed_values(own, "mapped") for own in by_map)]
    layers, notes = without_fills([reference, *maps], paths, named, options)
    reference, *maps = layers
    if matches:
        mapped = [
            matched_positions(each.legend, own, "mapped")
            for each, own in zip(maps, by_map, strict=True)
        ]
        true = matched_positions(reference.legend, matches, "reference")
        for each, found, path in zip(layers, (true, *mapped), paths, strict=True):
            if unmatched := [c.value for c in each.legend.classes if c.value not in found]:
                notes.append(
                    f"In {path.name}, {listed(unmatched)} matched nothing, and is not scored."
                )
        if unseen := [match.name for at, match in enumerate(matches) if at not in true.values()]:
            notes.append(
                f"No reference class is {listed(unseen)}, so every such pixel counts as wrong."
            )
        return CommonLegend(matched_legend(matches), [true, *mapped], notes)
    if not match:
        check_same_legend(reference, maps, paths)
    notes += _never_mapped(reference, maps[0], reference_path)
    classes = {c.value: c for each in (*maps, reference) for c in each.legend.classes}
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The maps have {len(classes)} classes between them, and the limit is {MAX_CLASSES}. "
            "Match them."
        )
    values = sorted(classes)
    positions = [{v: values.index(v) for v in each.legend.values} for each in layers]
    return CommonLegend(Legend(tuple(classes[value] for value in values)), positions, notes)


def _never_mapped(reference: Layer, mapped: Layer, path: Path) -> list[str]:
    counts, values = reference.class_counts(), {*mapped.legend.values}
    return [
        f"{entry.value} is {count / counts.sum():.0%} of {path.name} and never occurs in the map, "
        "so it all counts as wrong. If it means no data, ignore that value."
        for entry, count in zip(reference.legend.classes, counts, strict=True)
        if entry.value not in values and not entry.is_named and count >= counts.sum() / 100
    ]


def unmapped_notes(count: int, noun: str = "pixels") -> list[str]:
    return [f"{count:,} labelled {noun} have no prediction, and are not scored."] if count else []
