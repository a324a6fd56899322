"""The one training loop: a base model, then a method, with every checkpoint judged alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from spatialfair_core.data.observations import Observations
from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import FINISHED_MAP
from spatialfair_core.data.split import (
    FEW_LABELS,
    TEST,
    TRAINING,
    VALIDATION,
    Pixels,
    gather,
    split_scene,
)
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.training.base_model import train_base
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.correction import Correction
from spatialfair_core.training.devices import CPU, choose_device, copy_to
from spatialfair_core.training.fixed_bases import Estimator
from spatialfair_core.training.judge import Judge, Verdict
from spatialfair_core.training.methods import METHODS
from spatialfair_core.training.networks import Model, classify_on_all_cores
from spatialfair_core.training.prediction import surroundings_of
from spatialfair_core.training.regional import cross_validate, layout_for
from spatialfair_core.training.replay import Moment, Replay, Snapshot
from spatialfair_core.training.safeguards import tested_ground, vanishing
from spatialfair_core.training.searched_borders import check_unseen
from spatialfair_core.training.starts import starting_model
from spatialfair_core.training.task import Checkpoint, PixelSet, Task, check_scorable
from spatialfair_core.workers import with_progress

MAX_TRAINING_PIXELS = 1_000_000
MAX_VALIDATION_PIXELS = 250_000
MAX_SAMPLE_VALUES = 50_000_000

_BASE_SHARE, _SURROUNDINGS_SHARE = 0.3, 0.1  # of a run's time


class Trainer:
    """One training, from the split to the kept model.

    Iterate to train. Stop at any time: `base`, `model` and any regional `correction` of it are the
    best so far, on the CPU.
    `network` is an untrained module to use in place of the built-in ones; `base` is a trained one,
    which skips the base model's training. `unlearnt` are the classes with no training pixel.
    """

    def __init__(
        self,
        scene: Scene,
        config: RunConfig,
        *,
        network: nn.Module | None = None,
        base: nn.Module | Estimator | None = None,
    ) -> None:
        # One stream a stage, so that a stage does not depend on how those before it were run.
        streams = np.random.default_rng(config.settings.seed).spawn(5)
        for_split, for_start, self._for_base, self._for_judge, self._for_method = streams
        self._scene, self._config = scene, config
        self._trains_base = base is None and not scene.is_finished_map
        self.device = choose_device(config.settings.device)
        self.split = split_scene(
            scene, config.settings.split, for_split, config.block_size(scene.labels)
        )

        if searched := [
            each for each in config.protected if each.searched not in (None, FINISHED_MAP)
        ]:
            ignore = scene.source.options.get("ignore") or ()
            check_unseen(
                searched, self.split.roles == TEST, self.split.units, config.settings, ignore
            )
        most = MAX_SAMPLE_VALUES // len(scene.imagery.band_names)
        limits = {
            TRAINING: min(MAX_TRAINING_PIXELS, most),
            VALIDATION: min(MAX_VALIDATION_PIXELS, most),
        }
        judged_on = TRAINING if self.split.cross_validated else VALIDATION
        pixels = gather(scene, self.split, {r: limits[r] for r in (TRAINING, judged_on)}, for_split)
        start = starting_model(scene, config.settings, pixels[TRAINING], for_start, network, base)
        self.base = self.model = start
        self.correction: Correction | None = None
        self._untrained = self._new_correction(pixels, for_start)
        self._training, self._validation = (
            PixelSet.of(config, len(scene.legend), pixels[role], start.scaling, self.device)
            for role in (TRAINING, judged_on)
        )
        noun = scene.labels.noun if self.split.cross_validated else "validation pixels"
        check_scorable(self._validation, noun)
        learnt = self._training.labels.actual
        self.unlearnt = np.setdiff1d(range(len(scene.legend)), learnt).tolist()
        self.replay = Replay(
            config,
            scene.legend,
            self._validation.labels,
            repair=scene.is_finished_map,
            cross_validated=self.split.cross_validated,
        )

    def __iter__(self) -> Iterator[Replay]:
        yield from self.base_phase()
        yield from self.goal_phase()

    def base_phase(self) -> Iterator[Replay]:
        """The base model is the checkpoint with the best validation F1, whatever the goal."""
        share = 1.0 if self._config.settings.goal == "none" else _BASE_SHARE
        start = copy_to(self.base.network, self.device)
        if self._trains_base:
            checkpoints = train_base(start, self._training, self._validation, self._for_base)
        else:
            checkpoints = iter([Checkpoint(start, 1.0)])
        best, score = -np.inf, parse_score("f1", self.replay.legend)
        for checkpoint in checkpoints:
            predicted, counts = self._evaluate(checkpoint.network)
            self._record(share * checkpoint.progress, predicted, counts, counts)
            if (f1 := score(counts[0, WHOLE])) >= best:
                best = f1
                self._keep(checkpoint.network)
                self.base, self.replay = self.model, replace(self.replay, base=self.replay.kept)
            yield self.replay

    def goal_phase(self, on_reading: Callable[[float], None] | None = None) -> Iterator[Replay]:
        """`on_reading` hears the run's progress while the pixels' surroundings are read."""
        if self._config.settings.goal == "none":
            return
        start, done = copy_to(self.base.network, self.device), _BASE_SHARE
        base_predicted, base_counts = self._evaluate(start)
        if self._untrained:
            report = on_reading or (lambda share: None)
            with with_progress(lambda share: report(_BASE_SHARE + _SURROUNDINGS_SHARE * share)):
                self._read_surroundings(self._untrained)
            start, done = copy_to(self._untrained, self.device), done + _SURROUNDINGS_SHARE
        judge = Judge(self._validation, base_predicted, self.split.units, self._for_judge)
        best = judge(base_predicted, base_counts)
        task = Task(
            self._config,
            start,
            self._training,
            self._for_method,
            self.split.units,
            best.standing,
            self._validation,
        )
        if self.split.cross_validated:
            checkpoints = cross_validate(task, self.split.folds(task.pixels.labels, task.rng))
        else:
            checkpoints = METHODS[self._config.method](task)
        for checkpoint in checkpoints:
            predicted, counts = self._evaluate(checkpoint.network, checkpoint.cross_validated)
            network, spared = checkpoint.network, vanishing(base_counts[0, WHOLE], counts[0, WHOLE])
            if isinstance(network, Correction) and self._config.settings.repairs and spared.any():
                network = network.sparing(spared)
                predicted = np.where(spared[base_predicted], base_predicted, predicted)
                predicted, counts = self._evaluate(network, predicted)
            verdict = judge(predicted, counts)
            task.standing = verdict.standing
            progress = done + (1 - done) * checkpoint.progress
            self._record(progress, predicted, counts, base_counts, verdict)
            if verdict.beats(best):
                best = verdict
                self._keep(network)
            yield self.replay

    def _new_correction(
        self, pixels: dict[int, Pixels], rng: np.random.Generator
    ) -> Correction | None:
        scene, settings, training = self._scene, self._config.settings, pixels[TRAINING]
        if settings.method != "regional":
            return None
        with_bands = not scene.is_finished_map
        layout = layout_for(training, len(scene.legend), settings.place, with_bands=with_bands)
        generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
        correction = Correction.start(layout, scene.frame, training, generator)
        if scene.is_finished_map:  # its own model may know ground that these labels do not
            parts = [p.labels.take(rng.permutation(len(p))[:FEW_LABELS]) for p in pixels.values()]
            labels, folds = Observations.joined(parts), np.repeat([*pixels], [*map(len, parts)])
            if self.split.cross_validated:
                folds = self.split.folds(labels, rng)
            correction.tested = tested_ground(labels, folds, scene.frame)
        return correction

    def _read_surroundings(self, correction: Correction) -> None:
        """From here on, a pixel's features are the correction's."""
        training, validation, scene = self._training, self._validation, self._scene
        most = max(FEW_LABELS, MAX_SAMPLE_VALUES // correction.width)
        if len(training) > most:
            training = training.subset(np.sort(self._for_method.permutation(len(training))[:most]))
        surroundings = surroundings_of(
            self.base, correction, scene.imagery, scene.frame, self.device
        )
        labels = Observations.joined([training.labels, validation.labels])
        features = surroundings.features_at(labels).split([len(training), len(validation)])
        self._training = replace(training, features=features[0])
        self._validation = replace(validation, features=features[1])

    def _evaluate(
        self, network: nn.Module, predicted: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if not all(torch.isfinite(weights).all() for weights in network.parameters()):
            raise FloatingPointError("The network's weights are no longer finite numbers.")
        if predicted is None:
            predicted = classify_on_all_cores(network, self._validation.features)
        predicted.flags.writeable = False
        return predicted, self._validation.count(predicted)

    def _keep(self, network: nn.Module) -> None:
        if isinstance(network, Correction):
            self.correction = copy_to(network, CPU)
        else:
            self.model = Model(self.model.scaling, copy_to(network, CPU))
        self.replay = replace(self.replay, kept=len(self.replay.snapshots) - 1)

    def _record(
        self,
        progress: float,
        predicted: np.ndarray,
        counts: np.ndarray,
        base_counts: np.ndarray,
        verdict: Verdict | None = None,
    ) -> None:
        protected, target = self._config.assess(counts[0], base_counts[0])
        aim = self._config.target_figure(target) if target else None
        judged = (verdict.goal, verdict.within_alpha) if verdict else (None, True)
        moment = Moment("goal" if verdict else "base", progress, protected.summary, aim, *judged)
        snapshots = (*self.replay.snapshots, Snapshot(moment, predicted))
        self.replay = replace(self.replay, snapshots=snapshots)
