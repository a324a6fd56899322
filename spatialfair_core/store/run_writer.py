"""Writing a finished run's files."""

from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from spatialfair_core.data.class_writer import class_writer
from spatialfair_core.data.labels import shareable
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.origin import BASE_MAP, PREDICTION
from spatialfair_core.data.probabilities import Probabilities
from spatialfair_core.data.samples import SAMPLES
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.split import TEST
from spatialfair_core.io.alignment import shares_grid
from spatialfair_core.io.csv_files import to_csv, with_notice
from spatialfair_core.io.imagery import Imagery
from spatialfair_core.io.input_files import InputFiles
from spatialfair_core.io.rasters import create_geotiff
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.totals import tally_batches
from spatialfair_core.store import run as files
from spatialfair_core.store.run import (
    PARTITIONINGS_JSON,
    RUN_JSON,
    Repaired,
    RunRecord,
    SceneRecord,
    Scores,
)
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.correction import Correction
from spatialfair_core.training.loop import Trainer
from spatialfair_core.training.networks import is_built_in
from spatialfair_core.training.prediction import (
    Strips,
    correct_strips,
    predict_strips,
    surroundings_of,
)
from spatialfair_core.training.weights import encode_correction, encode_model


def write_maps(
    stage: Path, trainer: Trainer, scene: Scene, on_share: Callable[[float], None]
) -> Scores:
    """Predict, write and score every test pixel in one pass, so that no map is held whole."""
    config, frame, labels = trainer.replay.config, scene.frame, scene.labels
    counts, classes = np.zeros(()), labels.raster()
    on_share(0)
    with (
        class_writer(stage / files.LABELS, frame, scene.legend) as write_labels,
        class_writer(stage / BASE_MAP, frame, scene.legend) as write_base,
        class_writer(stage / PREDICTION, frame, scene.legend, _notice(trainer, scene)) as write,
        create_geotiff(stage / files.SPLIT, frame, dtype="uint8") as split,
        closing(_strips(trainer, scene)) as strips,
    ):
        for rows, maps in strips:
            roles = trainer.split.roles[rows]
            write_labels(rows, classes[rows])
            write_base(rows, maps[0])
            write(rows, maps[-1])
            split.write(roles, 1, window=frame.window(rows))
            batch, tested = labels.read(rows), np.where(roles == TEST, maps, MASKED)
            batches = [batch.predicting(batch.pick(each, rows.start)) for each in tested]
            counts = counts + tally_batches(config.score, config.partitionings, batches)
            on_share(rows.stop / frame.height)
    weights = None if labels.points else labels.weights
    for name, raster in ((files.SAMPLE_WEIGHTS, weights), (files.FIELD_MAP, labels.fields)):
        if raster is not None:
            with create_geotiff(stage / name, frame, dtype=raster.dtype) as out:
                out.write(raster, 1)
    if labels.points:
        (stage / files.POINT_LABELS).write_bytes(files.encode_observations(labels.read().where()))
    if (replay := trainer.replay).cross_validated:
        ends = replay.snapshots[replay.base], replay.snapshots[replay.kept]
        batches = [replay.labels.predicting(each.predicted) for each in ends]
        counts = tally_batches(config.score, config.partitionings, batches)
    return _scores(config, counts[0], counts[-1])


def describe_run(
    trainer: Trainer, scene: Scene, scores: Scores, seconds: float, stopped: bool
) -> RunRecord:
    replay = trainer.replay
    return RunRecord(
        version=version("spatialfair"),
        created=datetime.now(UTC),
        seconds=round(seconds, 1),
        stopped=stopped,
        notice=_notice(trainer, scene),
        scene=SceneRecord(
            scene.name,
            tuple(path.name for path in scene.imagery.paths),
            scene.labels_path.name,
            tuple(scene.source.options.get("ignore") or ()),
            scene.imagery.band_names,
            scene.legend,
            scene.labels.weights is not None,
            next((key for key, each in SAMPLES.items() if each.holds(scene)), None),
            {k: v for k, v in shareable(scene.source.options).items() if k != "ignore"},
            fields=scene.field_noun,
            has_points=scene.labels.points is not None,
            repaired=_repaired(scene, trainer.correction),
            image_digests=InputFiles.of(scene.imagery.paths).contents,
        ),
        settings=replay.config.settings,
        block_size=trainer.split.units.block_size,
        history=replay.history,
        base=replay.base,
        kept=replay.kept,
        scores=scores,
        own_network=not (scene.is_finished_map or is_built_in(trainer.model.network)),
        cross_validated=replay.cross_validated,
        unlearnt=tuple(scene.legend[position].name for position in trainer.unlearnt),
    )


def write_results(stage: Path, record: RunRecord, trainer: Trainer) -> None:
    config, classes = trainer.replay.config, len(record.scene.legend)
    rows = with_notice(record.scores.rows(), record.notice)
    weights = {
        files.BASE_WEIGHTS: encode_model(trainer.base, classes),
        files.WEIGHTS: encode_model(trainer.model, classes, record.notice),
    }
    if trainer.correction:
        weights[files.CORRECTION] = encode_correction(trainer.correction, record.notice)
    for name, content in {
        **{name: weights[name] for name in record.weight_files},
        files.SCORES: to_csv(rows),
        files.REPLAY: files.encode_replay(trainer.replay),
        files.PARTITIONINGS: PARTITIONINGS_JSON.encode(files.StoredPartitionings.of(config)),
        files.RECORD: RUN_JSON.encode(record),
    }.items():
        (stage / name).write_bytes(content)


def _strips(trainer: Trainer, scene: Scene) -> Strips:
    """The base model's map first, and the kept model's last."""
    base, imagery, device = trainer.base, scene.imagery, trainer.device
    if trainer.correction:
        return correct_strips(
            surroundings_of(base, trainer.correction, imagery, scene.frame, device)
        )
    return predict_strips(
        [base] if trainer.model is base else [base, trainer.model], imagery, device
    )


def _notice(trainer: Trainer, scene: Scene) -> str | None:
    """A demonstration of bias stays one, even when it has been repaired."""
    return scene.origin.notice if scene.origin else trainer.replay.config.settings.notice


def _repaired(scene: Scene, correction: Correction | None) -> Repaired | None:
    origin, imagery = scene.origin, scene.imagery
    if not (origin and isinstance(imagery, Probabilities)):
        return None
    return Repaired(
        of_run=origin.run is not None,
        match=origin.match,
        band_values=imagery.values,
        positions=tuple(imagery.positions.items()),
        resampled=not shares_grid(Imagery.open(imagery.paths).frame, scene.frame),
        untested_share=correction.untested_share(scene.preview != MASKED) if correction else 0,
    )


def _scores(config: RunConfig, base: np.ndarray, model: np.ndarray) -> Scores:
    before, target_before = config.assess(base, base)
    after, target_after = config.assess(model, base)
    target = BeforeAfter(target_before, target_after) if target_before and target_after else None
    return Scores(BeforeAfter(before, after), target)
