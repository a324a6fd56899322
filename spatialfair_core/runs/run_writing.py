"""Writing a finished run's files."""

from pathlib import Path

from spatialfair_core.runs import run as files
from spatialfair_core.runs.run import RunRecord, SceneRecord
from spatialfair_core.runs.score_tables import partition_rows, to_csv
from spatialfair_core.runs.storage import encode_document
from spatialfair_core.scenes.class_maps import ClassMap
from spatialfair_core.scenes.rasters import create_geotiff
from spatialfair_core.scenes.scene import Scene
from spatialfair_core.training.loop import Trainer
from spatialfair_core.training.weights import encode_model


def describe_scene(scene: Scene) -> SceneRecord:
    images = tuple(path.name for path in scene.imagery.paths)
    bands = scene.imagery.band_names
    return SceneRecord(
        scene.name,
        images,
        scene.labels_path.name,
        tuple(scene.source.options.get("ignore") or ()),
        bands,
        scene.legend,
        scene.labels.weights is not None,
    )


def write_run(
    stage: Path, record: RunRecord, trainer: Trainer, labels: ClassMap, maps: list[ClassMap]
) -> None:
    plan, classes = trainer.replay.plan, len(labels.legend)
    labels.write(stage / files.LABELS)
    maps[0].write(stage / files.BASE_MAP)
    maps[1].write(stage / files.PREDICTION, record.notice)
    with create_geotiff(stage / files.SPLIT, labels.frame, dtype="uint8") as split:
        split.write(trainer.split.roles, 1)
    if labels.weights is not None:
        with create_geotiff(stage / files.SAMPLE_WEIGHTS, labels.frame, dtype="float32") as out:
            out.write(labels.weights, 1)

    rows = partition_rows(record.scores.protected)
    if record.scores.target:
        rows = [
            {**row, "notice": record.notice} for row in rows + partition_rows(record.scores.target)
        ]
    for name, content in {
        files.BASE_WEIGHTS: encode_model(trainer.base, classes),
        files.WEIGHTS: encode_model(trainer.model, classes, record.notice),
        files.SCORES: to_csv(rows),
        files.REPLAY: files.encode_replay(trainer.replay),
        files.PARTITIONINGS: encode_document(files.StoredPartitionings.of(plan)),
        files.RECORD: encode_document(record),
    }.items():
        (stage / name).write_bytes(content)
