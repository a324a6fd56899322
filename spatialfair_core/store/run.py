"""A finished run: a folder of files from which every score can be recomputed."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from spatialfair_core.audit.auditor import Auditor
from spatialfair_core.audit.results import Audit
from spatialfair_core.data.class_names import sidecar
from spatialfair_core.data.class_rasters import read_class_map
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import MASKED, Observations
from spatialfair_core.data.origin import BASE_MAP, PREDICTION, Origin
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.data.sources import LayerPair
from spatialfair_core.data.split import TEST
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.archives import check_size, unpacked
from spatialfair_core.io.border_specs import Spec, from_record, resolve_specs
from spatialfair_core.io.csv_files import Row
from spatialfair_core.io.rasters import frame_of, open_raster
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.changes import BeforeAfter
from spatialfair_core.metrics.totals import tally_sources
from spatialfair_core.names import StrPath
from spatialfair_core.store import schemas
from spatialfair_core.store.documents import Document
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.replay import Moment, Replay, Snapshot, model_names
from spatialfair_core.training.searched_borders import split_fingerprint
from spatialfair_core.training.settings import Settings

RECORD, PENDING = "run.json", "pending.json"
PARTITIONINGS = "partitionings.json"
SCORES = "scores.csv"
REPLAY = "replay.npz"
LABELS, SPLIT = "labels.tif", "split.tif"
SAMPLE_WEIGHTS, FIELD_MAP, POINT_LABELS = "sample-weights.tif", "fields.tif", "points.npz"
BASE_WEIGHTS, WEIGHTS, CORRECTION = "base.safetensors", "model.safetensors", "regional.safetensors"
_MAX_ARRAY_BYTES = 500_000_000
RUN_FILES = (
    *(RECORD, PARTITIONINGS, SCORES, REPLAY),
    *(
        LABELS,
        SAMPLE_WEIGHTS,
        FIELD_MAP,
        POINT_LABELS,
        SPLIT,
        BASE_MAP,
        PREDICTION,
        BASE_WEIGHTS,
        WEIGHTS,
        CORRECTION,
    ),
    *(sidecar(Path(name)).name for name in (LABELS, BASE_MAP, PREDICTION)),
)


@dataclass(frozen=True)
class Scores:
    """A run's final scores.

    On test pixels: over the protected partitionings, and on an attack's target.
    """

    protected: BeforeAfter
    target: BeforeAfter | None

    def rows(self) -> list[Row]:
        """One row a partition."""
        return self.protected.rows() + (self.target.rows() if self.target else [])


@dataclass(frozen=True)
class Repaired:
    """The finished map that a run repaired: a file's, or one `of_run`.

    A map of probabilities has `band_values`. `positions` pairs its class values with positions in
    the legend. It was `resampled` if the labels lay on another grid. `untested_share` of it
    lies too far from them to be changed.
    """

    of_run: bool
    match: tuple[str, ...]
    band_values: tuple[int, ...]
    positions: tuple[tuple[int, int], ...]
    resampled: bool
    untested_share: float


@dataclass(frozen=True)
class SceneRecord:
    """What a run knows of its scene."""

    name: str
    images: tuple[str, ...]
    labels: str
    ignore: tuple[int, ...]
    bands: tuple[str, ...]
    legend: Legend
    weighted: bool
    sample: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # its other options for labels
    fields: str | None = None  # what they are, if the labels have any
    has_points: bool = False
    repaired: Repaired | None = None
    image_digests: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunRecord:
    """The content of run.json. `base` and `kept` are positions in `history`.

    `unlearnt` are the names of the classes that had no training pixel. A run that is
    `cross_validated` has no test pixels: each label is scored by a fit that left its block out.
    """

    version: str
    created: datetime
    seconds: float
    stopped: bool
    notice: str | None
    scene: SceneRecord
    settings: Settings
    block_size: int
    history: tuple[Moment, ...]
    base: int
    kept: int
    scores: Scores
    own_network: bool = False
    unlearnt: tuple[str, ...] = ()
    cross_validated: bool = False

    @property
    def whole_fields(self) -> str | None:
        return None if self.settings.split == "random" else self.scene.fields

    @property
    def names(self) -> tuple[str, str]:
        """Of what the run started from, and of its result."""
        return model_names(repair=self.scene.repaired is not None)

    @property
    def is_corrected(self) -> bool:
        """Whether the model that was kept has a regional part."""
        return self.settings.method == "regional" and self.kept != self.base

    @property
    def weight_files(self) -> list[str]:
        """A repair has no model of an image."""
        models = [] if self.scene.repaired else [BASE_WEIGHTS, WEIGHTS]
        return [*models, CORRECTION] if self.is_corrected else models


@dataclass(frozen=True)
class StoredPartitionings:
    protected: list[dict[str, Any]]
    target: dict[str, Any] | None

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        target = config.target.record() if config.target else None
        return cls([each.record() for each in config.protected], target)

    def on(self, frame: Frame) -> tuple[list[Partitioning], Partitioning | None]:
        target = from_record(self.target, frame) if self.target else None
        return [from_record(record, frame) for record in self.protected], target


RUN_JSON = Document(RunRecord, [schemas.Run, schemas.Run2])
PARTITIONINGS_JSON = Document(StoredPartitionings, [schemas.Partitionings, schemas.Partitionings2])


@dataclass(frozen=True, eq=False)
class Run:
    """A saved run. Its rasters are read when they are first needed."""

    folder: Path
    record: RunRecord

    @property
    def scores(self) -> BeforeAfter:
        """Both models on test pixels, over the protected partitionings."""
        return self.record.scores.protected

    @property
    def final_moments(self) -> list[Moment]:
        """Those of the base model and of the kept one, with their figures on test pixels."""
        record, target = self.record, self.record.scores.target
        aims = (
            map(self.config.target_figure, (target.base, target.model)) if target else (None, None)
        )
        ends = zip(
            (record.base, record.kept), (self.scores.base, self.scores.model), aims, strict=True
        )
        return [replace(record.history[at], figures=own, target=aim) for at, own, aim in ends]

    @cached_property
    def frame(self) -> Frame:
        with open_raster(self.folder / LABELS) as dataset:
            return frame_of(dataset, self.folder / LABELS)

    @cached_property
    def config(self) -> RunConfig:
        stored = PARTITIONINGS_JSON.read(self.folder / PARTITIONINGS)
        legend, settings = self.record.scene.legend, self.record.settings
        return RunConfig.resolve(self.frame, legend, settings, *stored.on(self.frame))

    @cached_property
    def replay(self) -> Replay:
        record = self.record
        with _arrays(self.folder / REPLAY) as stored:
            labels = _observations(stored)
            predicted = np.bitwise_xor.accumulate(stored["changes"])
        snapshots = tuple(map(Snapshot, record.history, predicted))
        return Replay(
            self.config,
            record.scene.legend,
            labels,
            snapshots,
            record.base,
            record.kept,
            repair=record.scene.repaired is not None,
            cross_validated=record.cross_validated,
        )

    @cached_property
    def labels(self) -> Layer:
        scene = self.record.scene
        fields = self._raster(FIELD_MAP) if scene.fields else None
        if scene.has_points:
            with _arrays(self.folder / POINT_LABELS) as stored:
                return Layer.of_points(self.frame, scene.legend, _observations(stored), fields)
        weights = self._raster(SAMPLE_WEIGHTS) if scene.weighted else None
        return replace(self._read(LABELS), weights=weights, fields=fields)

    @cached_property
    def units(self) -> SamplingUnits:
        """What the split dealt."""
        return SamplingUnits(self.labels, self.record.block_size, self.record.whole_fields)

    @cached_property
    def base_map(self) -> Layer:
        return self._read(BASE_MAP)

    @cached_property
    def prediction(self) -> Layer:
        return self._read(PREDICTION)

    @cached_property
    def test_labels(self) -> Layer:
        return self.labels if self.record.cross_validated else self.labels_of(TEST)

    @cached_property
    def tested_map(self) -> Layer:
        """The `prediction`, but with any cross-validated predictions where there are labels."""
        if not self.record.cross_validated:
            return self.prediction
        values, labels = self.prediction.values.copy(), self.replay.labels
        values[labels.rows, labels.cols] = self.replay.snapshots[self.record.kept].predicted
        return replace(self.prediction, values=values)

    def labels_of(self, role: int) -> Layer:
        """The labels, masked outside one part of the split."""
        return self.labels.only(lambda each: each.pick(self._raster(SPLIT)) == role)

    def assess(self, partitionings: Spec | Iterable[Spec]) -> BeforeAfter:
        """Score both models on test pixels, over any partitionings."""
        found = resolve_specs(partitionings, self.frame)
        score, maps = self.config.score, (self.base_map, self.tested_map)
        base, model = tally_sources(score, found, [LayerPair(self.test_labels, m) for m in maps])
        return BeforeAfter(assess(score, found, base), assess(score, found, model, base))

    @cached_property
    def scored_map(self) -> ScoredMap:
        """The run's model on its test pixels, to audit. The base model is its rival."""
        test, record = self.test_labels, self.record
        changed = record.kept != record.base
        base_name, name = record.names
        scored = ScoredMap(
            f"The {name if changed else base_name}",
            labels=test,
            prediction=self.tested_map,
            ground=self.labels,
            search_labels=self.labels,
            rival=self.base_map if changed else None,
            rival_name=f"The {base_name}" if changed else "",
            origin=Origin(
                record.scene.name,
                (PREDICTION, BASE_MAP),
                (record.notice, None),
                LABELS,
                run=self.folder,
            ),
        )
        if record.cross_validated:
            return scored
        return replace(
            scored,
            search_labels=self.labels.only(lambda each: test.values == MASKED),
            search_origin=split_fingerprint(test.raster() != MASKED, record.block_size),
        )

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(self.scored_map, self.record.settings.score)

    @cached_property
    def audit(self) -> Audit:
        """The run's model on its test pixels, over the protected partitionings."""
        return self.auditor.audit(self.config.protected)

    @cached_property
    def base_auditor(self) -> Auditor:
        scored = self.scored_map
        return Auditor(scored.swapped(), self.auditor.score_name) if scored.rival else self.auditor

    @cached_property
    def base_audit(self) -> Audit:
        return self.base_auditor.audit(self.config.protected)

    def check(self) -> None:
        """Raise unless every part can be read, and the parts belong together."""
        try:
            maps = (self.test_labels, self.base_map, self.prediction)
            self.replay.compare(self.config.protected[0], self.record.kept)
            whole = all(each.frame.shape == self.frame.shape for each in maps)
            whole &= len(self.replay.snapshots) == len(self.record.history)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            whole = False
        if not (
            whole and all((self.folder / n).is_file() for n in (SCORES, *self.record.weight_files))
        ):
            raise InputError(
                "This run is damaged: its files do not belong together. Export it again."
            )

    def _raster(self, name: str) -> np.ndarray:
        with open_raster(self.folder / name) as dataset:
            return dataset.read(1)

    def _read(self, name: str) -> Layer:
        return read_class_map(self.folder / name).with_legend(self.record.scene.legend)


def open_run(folder: StrPath) -> Run:
    """Open the folder that `train` wrote, or an exported run."""
    given = path = Path(folder).expanduser()
    if path.is_file() and zipfile.is_zipfile(path):
        path = next((each.parent for each in unpacked(path).rglob(RECORD)), path)
    if (path / PENDING).exists() and not (path / RECORD).exists():
        raise InputError(
            f"The run in {path} has not finished. If it was interrupted, use: spatialfair resume",
            "That run has not finished. If it was interrupted, resume it on the Runs page.",
        )
    if not (path / RECORD).is_file():
        raise InputError(f"{given} holds no finished run: it has no {RECORD}. Check the path.")
    return Run(path, RUN_JSON.read(path / RECORD))


def encode_replay(replay: Replay) -> bytes:
    """Each snapshot is stored as its XOR with the one before, which is mostly zeros."""
    predicted: Sequence[np.ndarray] = [snapshot.predicted for snapshot in replay.snapshots]
    changes = np.stack([predicted[0], *map(np.bitwise_xor, predicted, predicted[1:])])
    return encode_observations(replay.labels, changes=changes)


def encode_observations(labels: Observations, **more: Any) -> bytes:
    arrays: dict[str, Any] = {"classes": labels.actual, **more}
    arrays |= {"rows": labels.rows.astype(np.int32), "cols": labels.cols.astype(np.int32)}
    if labels.weights is not None:
        arrays["weights"] = labels.weights
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def _observations(stored: Any) -> Observations:
    classes = stored["classes"]
    return Observations(stored["rows"], stored["cols"], classes, classes, stored.get("weights"))


@contextmanager
def _arrays(path: Path) -> Iterator[Any]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            check_size(stored.zip, path.name, _MAX_ARRAY_BYTES)
            yield stored
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise InputError(f"{path} is missing or damaged.") from error
