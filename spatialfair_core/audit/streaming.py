"""Scores for two rasters of any size: a map over strips, and a sum. Neither is ever held whole."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from spatialfair_core.audit.results import Audit
from spatialfair_core.data.class_matching import Match
from spatialfair_core.data.class_rasters import (
    MANY_CLASSES,
    class_frame,
    join_strips,
    read_class_strip,
    read_codes,
    refuse_measurement,
    renumbered,
)
from spatialfair_core.data.finished_maps import (
    no_common_pixels,
    reconcile,
    sample_step,
    unmapped_notes,
)
from spatialfair_core.data.labels import (
    LabelOptions,
    interpret_labels,
    is_field_data,
    placed_like,
)
from spatialfair_core.data.origin import Origin
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import DEFAULT_SPEC, Spec, resolve_specs
from spatialfair_core.io.files import RASTERS, VECTORS, Files, one_data_file
from spatialfair_core.io.overlap import alignment_notes
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.counts import counts_of_confusion
from spatialfair_core.metrics.pair_counts import count_pairs
from spatialfair_core.metrics.scores import Score
from spatialfair_core.workers import spread


@dataclass(frozen=True, eq=False)
class _Strip:
    """Each of the two rasters' class values, and a thinned copy of its positions in them.

    `pixels` counts by partition each pair of values, (true, predicted), in `pairs`.
    None is no prediction.
    """

    samples: list[tuple[np.ndarray, list[int]]]
    pairs: list[tuple[int, int | None]]
    pixels: np.ndarray


def can_stream(labels: Files) -> bool:
    """Field points and polygons are not read in strips."""
    return not is_field_data(one_data_file(labels, (*RASTERS, *VECTORS)))


def score_files(
    prediction: Files,
    labels: Files,
    partitionings: Spec | Iterable[Spec] = DEFAULT_SPEC,
    *,
    score: str = "f1",
    match: Sequence[str | Match] = (),
    executor: Executor | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
    **options: Unpack[LabelOptions],
) -> Audit:
    """What `Auditor` gives without noise floors, for two rasters that it could not hold."""
    paths = [one_data_file(each, RASTERS).absolute() for each in (labels, prediction)]
    frame = placed_like(class_frame(paths[0]), class_frame(paths[1]))
    notes = alignment_notes([(paths[1], None)], paths[0], frame)
    found, strips = resolve_specs(partitionings, frame), list(frame.strips())
    by_pair: dict[tuple[int, int | None], np.ndarray] = {}
    samples = []
    for rows, strip in zip(
        strips, spread(partial(_count_strip, paths, frame, found), strips, executor), strict=True
    ):
        for pair, pixels in zip(strip.pairs, strip.pixels, strict=True):
            if pair in by_pair:
                by_pair[pair] += pixels
            else:
                by_pair[pair] = pixels.copy()
        samples.append(strip.samples)
        on_progress(rows.stop / frame.height)

    for side, path in enumerate(paths):
        richest = max(range(len(strips)), key=lambda at: len(samples[at][side][1]))
        if len(samples[richest][side][1]) > MANY_CLASSES:
            refuse_measurement(path, *read_class_strip(path, frame, strips[richest]))

    # The thinned maps go through the same checks and recoding as whole ones would.
    reference, mapped = (
        join_strips(path, None, [each[side] for each in samples]) for side, path in enumerate(paths)
    )
    read = interpret_labels(reference, paths[0], options)
    reconciled = reconcile(read.classes, [mapped], paths[0], paths[1:], match, options)
    legend = reconciled.legend
    confusion = np.zeros(
        (sum(len(each.partition_names) for each in found) + 1, len(legend), len(legend))
    )
    unmapped, (mapped_positions,) = 0, reconciled.mapped_positions
    for (true, predicted), pixels in by_pair.items():
        if true not in reconciled.true_positions:
            continue
        if predicted in mapped_positions:
            confusion[:, reconciled.true_positions[true], mapped_positions[predicted]] += pixels
        else:
            unmapped += int(pixels[WHOLE])
    if not confusion.any():
        raise no_common_pixels(paths[1], paths[0])
    chosen = Score.parse(score, legend)
    scores = assess(chosen, found, counts_of_confusion(confusion))
    notes = [*read.notes, *notes, *reconciled.notes, *unmapped_notes(unmapped)]
    origin = Origin.of_files(paths[1:], paths[0], match, options)
    return Audit(chosen, score, tuple(found), scores, tuple(notes), origin)


def _count_strip(
    paths: list[Path], frame: Frame, partitionings: list[Partitioning], rows: slice
) -> _Strip:
    (truth, true_values), (predicted, predicted_values) = read = [
        read_codes(path, frame, rows) for path in paths
    ]
    codes, pixels = count_pairs(partitionings, rows, truth, predicted)
    step = sample_step(frame)
    samples = [
        renumbered(strip[-rows.start % step :: step, ::step], meanings, set(occurring))
        for (strip, meanings), occurring in zip(read, codes.T.tolist(), strict=True)
    ]
    scored = {
        (true_values[true], predicted_values.get(guess)): at
        for at, (true, guess) in enumerate(codes.tolist())
        if true in true_values
    }
    return _Strip(samples, list(scored), pixels[list(scored.values())])
