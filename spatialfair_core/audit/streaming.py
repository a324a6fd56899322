"""Scores for a map of any size: a sum over strips, of which none is kept."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.data.class_matching import Match
from spatialfair_core.data.class_rasters import (
    class_frame,
    join_strips,
    read_codes,
    refuse_measurement_among,
    renumbered,
)
from spatialfair_core.data.finished_maps import load_map, reconcile, unmapped_notes
from spatialfair_core.data.labels import (
    LabelOptions,
    interpret_labels,
    is_field_data,
    label_file,
)
from spatialfair_core.data.layers import NO_CLASSES
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.measurements import RasterFiles
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.previews import preview_step, thinned
from spatialfair_core.data.scored_map import no_common_pixels
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.alignment import placed_like
from spatialfair_core.io.border_specs import DEFAULT_SPEC, Spec, resolve_specs
from spatialfair_core.io.files import RASTERS, Files, one_data_file
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.class_scores import totals_of_confusion
from spatialfair_core.metrics.pair_counts import count_pairs
from spatialfair_core.metrics.scores import needs_measurements, parse_score
from spatialfair_core.metrics.totals import tally_sources
from spatialfair_core.workers import parallel_map, with_progress


@dataclass(frozen=True, eq=False)
class _Strip:
    """What is kept of one strip.

    Each of the two rasters' class values, and a thinned copy of its positions in them. `pixels`
    counts by partition each pair of values, (true, predicted), in `pairs`. None is no prediction.
    """

    samples: list[tuple[np.ndarray, list[int]]]
    pairs: list[tuple[int, int | None]]
    pixels: np.ndarray


def score_files(
    prediction: Files,
    labels: Files,
    partitionings: Spec | Iterable[Spec] = DEFAULT_SPEC,
    *,
    score: str = "f1",
    match: Sequence[str | Match] = (),
    executor: Executor | None = None,
    on_progress: Callable[[float], None] | None = None,
    **options: Unpack[LabelOptions],
) -> Audit:
    """What `Auditor` gives without noise floors, for rasters that it could not hold."""
    reference, mapped = label_file(labels).absolute(), one_data_file(prediction, RASTERS).absolute()
    with with_progress(on_progress) if on_progress else nullcontext():
        if not needs_measurements(score) and is_field_data(reference):
            scored = load_map(mapped, reference, match=match, **options)
            return Auditor(scored, score).audit(partitionings, noise_floor=False)
        origin = Origin.of_files([mapped], reference, match, options)
        if needs_measurements(score):
            source = RasterFiles.open(mapped, reference, options)
            found, notes = resolve_specs(partitionings, source.frame), source.notes
            metric = parse_score(score, NO_CLASSES)
            (totals,) = tally_sources(metric, found, [source], executor)
        else:
            frame = placed_like(class_frame(reference), class_frame(mapped))
            found = resolve_specs(partitionings, frame)
            paths = [reference, mapped]
            totals, legend, notes = _tally_classes(paths, found, match, options, executor)
            metric = parse_score(score, legend)
    if not totals.any():
        raise no_common_pixels(origin)
    return Audit(metric, score, tuple(found), assess(metric, found, totals), tuple(notes), origin)


def _tally_classes(
    paths: list[Path],
    partitionings: list[Partitioning],
    match: Sequence[str | Match],
    options: LabelOptions,
    executor: Executor | None,
) -> tuple[np.ndarray, Legend, list[str]]:
    """Totals, their legend, and notes. Values are counted first, and given their meaning after."""
    frame = partitionings[0].frame
    notes, strips = alignment_notes([(paths[1], None)], paths[0], frame), list(frame.strips())
    by_pair: defaultdict[tuple[int, int | None], Any] = defaultdict(int)
    samples = []
    for strip in parallel_map(partial(_count_strip, paths, partitionings), strips, executor):
        for pair, pixels in zip(strip.pairs, strip.pixels, strict=True):
            by_pair[pair] += pixels
        samples.append(strip.samples)

    # The thinned maps go through the same checks and recoding as whole ones would.
    previews = []
    for path, own in zip(paths, map(list, zip(*samples, strict=True)), strict=True):
        refuse_measurement_among(path, frame, strips, own)
        previews.append(join_strips(path, None, own))
    read = interpret_labels(previews[0], paths[0], options)
    common = reconcile(read.layer, previews[1:], paths[0], paths[1:], match, options)

    rows = sum(len(each.partition_names) for each in partitionings) + 1
    confusion, unmapped = np.zeros((rows, len(common.legend), len(common.legend))), 0
    true_positions, mapped_positions = common.positions
    for (true, predicted), pixels in by_pair.items():
        if true in true_positions and predicted in mapped_positions:
            confusion[:, true_positions[true], mapped_positions[predicted]] += pixels
        elif true in true_positions:
            unmapped += int(pixels[WHOLE])
    notes = [*read.notes, *notes, *common.notes, *unmapped_notes(unmapped)]
    return totals_of_confusion(confusion), common.legend, notes


def _count_strip(paths: list[Path], partitionings: list[Partitioning], rows: slice) -> _Strip:
    frame = partitionings[0].frame
    (truth, true_values), (predicted, predicted_values) = read = [
        read_codes(path, frame, rows) for path in paths
    ]
    codes, pixels = count_pairs(partitionings, rows, truth, predicted)
    samples = [
        renumbered(thinned(strip, rows, preview_step(frame)), meanings, set(occurring))
        for (strip, meanings), occurring in zip(read, codes.T.tolist(), strict=True)
    ]
    scored = {
        (true_values[true], predicted_values.get(guess)): at
        for at, (true, guess) in enumerate(codes.tolist())
        if true in true_values
    }
    return _Strip(samples, list(scored), pixels[list(scored.values())])
