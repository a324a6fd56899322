"""The one training loop: a base model, then a method, with every checkpoint judged alike."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import FINISHED_MAP
from spatialfair_core.data.split import TEST, TRAINING, VALIDATION, gather, split_scene
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.training.base_model import train_base
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.devices import CPU, choose_device, copy_to
from spatialfair_core.training.judge import Judge, Verdict
from spatialfair_core.training.methods import METHODS
from spatialfair_core.training.networks import Model, classify_on_all_cores
from spatialfair_core.training.replay import Moment, Replay, Snapshot
from spatialfair_core.training.searched_borders import check_unseen
from spatialfair_core.training.starts import starting_model
from spatialfair_core.training.task import Checkpoint, PixelSet, Task, check_scorable

MAX_TRAINING_PIXELS = 1_000_000
MAX_VALIDATION_PIXELS = 250_000
MAX_SAMPLE_VALUES = 50_000_000

_BASE_SHARE = 0.3  # of a run's time


class Trainer:
    """One training, from the split to the kept model.

    Iterate to train. Stop at any time: `base` and `model` are the best so far, on the CPU.
    `network` is an untrained module to use in place of the built-in ones; `base` is a trained one,
    which skips the base model's training. `unlearnt` are the classes with no training pixel.
    """

    def __init__(
        self,
        scene: Scene,
        config: RunConfig,
        *,
        network: nn.Module | None = None,
        base: nn.Module | None = None,
    ) -> None:
        # One stream a stage, so that a stage does not depend on how those before it were run.
        streams = np.random.default_rng(config.settings.seed).spawn(5)
        for_split, for_start, self._for_base, self._for_judge, self._for_method = streams
        self._config, self._trains_base = config, base is None
        self.device = choose_device(config.settings.device)
        self.split = split_scene(scene, config.settings.split, for_split)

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
        pixels = gather(scene, self.split, limits, for_split)
        start = starting_model(scene, config.settings, pixels[TRAINING], for_start, network, base)
        self.base = self.model = start
        self._training, self._validation = (
            PixelSet.of(config, len(scene.legend), pixels[role], start.scaling, self.device)
            for role in (TRAINING, VALIDATION)
        )
        check_scorable(self._validation)
        learnt = self._training.labels.actual
        self.unlearnt = np.setdiff1d(range(len(scene.legend)), learnt).tolist()
        self.replay = Replay(config, scene.legend, self._validation.labels)

    def __iter__(self) -> Iterator[Replay]:
        yield from self._base_phase()
        if self._config.settings.goal != "none":
            yield from self._goal_phase()

    def _base_phase(self) -> Iterator[Replay]:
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

    def _goal_phase(self) -> Iterator[Replay]:
        start = copy_to(self.base.network, self.device)
        base_predicted, base_counts = self._evaluate(start)
        judge = Judge(self._validation, base_predicted, self.split.units, self._for_judge)
        best = judge(base_predicted, base_counts)
        task = Task(
            self._config,
            start,
            self._training,
            self._for_method,
            self.split.units,
            best.standing,
        )
        for checkpoint in METHODS[self._config.settings.method](task):
            predicted, counts = self._evaluate(checkpoint.network)
            verdict = judge(predicted, counts)
            task.standing = verdict.standing
            progress = _BASE_SHARE + (1 - _BASE_SHARE) * checkpoint.progress
            self._record(progress, predicted, counts, base_counts, verdict)
            if verdict.beats(best):
                best = verdict
                self._keep(checkpoint.network)
            yield self.replay

    def _evaluate(self, network: nn.Module) -> tuple[np.ndarray, np.ndarray]:
        if not all(torch.isfinite(weights).all() for weights in network.parameters()):
            raise FloatingPointError("The network's weights are no longer finite numbers.")
        predicted = classify_on_all_cores(network, self._validation.features)
        predicted.flags.writeable = False
        return predicted, self._validation.count(predicted)

    def _keep(self, network: nn.Module) -> None:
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
