"""Time for a base model to come within 0.005 of scikit-learn's test F1, on one core each."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import spatialfair_core as sf
from benchmarks.harness import load, real_scenes, timed
from spatialfair_core import workers
from spatialfair_core.data.split import TEST, TRAINING, gather
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.loop import Trainer
from spatialfair_core.training.networks import DNN_LAYERS, DNN_WIDTH, classify

TOLERANCE = 0.005
PATIENCE_SECONDS = 60
TEST_PIXELS = 150_000
HIDDEN = [DNN_WIDTH] * (DNN_LAYERS - 1)


def plain_loop(features: np.ndarray, classes: np.ndarray) -> Iterator[nn.Module]:
    """As in PyTorch's tutorials. It yields after every 100 batches."""
    torch.manual_seed(0)
    widths = [features.shape[1], *HIDDEN]
    layers = [each for at, n in enumerate(HIDDEN) for each in (nn.Linear(widths[at], n), nn.ReLU())]
    network = nn.Sequential(*layers, nn.Linear(DNN_WIDTH, int(classes.max()) + 1))
    optimiser = torch.optim.Adam(network.parameters())
    pairs = TensorDataset(torch.from_numpy(features), torch.from_numpy(classes).long())
    while True:
        for number, (inputs, targets) in enumerate(DataLoader(pairs, 256, shuffle=True), 1):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs), targets).backward()
            optimiser.step()
            if number % 100 == 0:
                yield network


def race(
    networks: Iterator[nn.Module], features: np.ndarray, truth: np.ndarray, goal: float
) -> float:
    """Seconds of training until a network reaches `goal`, or infinity. Scoring it is not timed."""
    seconds = 0.0
    while seconds < PATIENCE_SECONDS:
        network, spent = timed(lambda: next(networks, None))
        seconds += spent
        if network is None:
            break
        if (
            f1_score(truth, classify(network, torch.from_numpy(features)), average="weighted")
            >= goal
        ):
            return seconds
    return np.inf


def measure(data: Path | None, name: str) -> list[float]:
    torch.set_num_threads(1)
    workers.MAX_THREADS = 1
    scene = load(name, data)
    trainer = Trainer(scene, RunConfig.resolve(scene.frame, scene.legend, sf.Settings(goal="none")))
    pixels = gather(
        scene, trainer.split, {TRAINING: 10**6, TEST: TEST_PIXELS}, np.random.default_rng(0)
    )
    training, test = pixels[TRAINING], pixels[TEST]
    scale = StandardScaler().fit(training.features).transform
    inputs, test_inputs = (np.nan_to_num(scale(each.features)) for each in (training, test))

    with threadpool_limits(1):
        started = time.perf_counter()
        peer = MLPClassifier(HIDDEN, early_stopping=True, random_state=0).fit(
            inputs, training.labels.actual
        )
        peer_seconds = time.perf_counter() - started
        peer_f1 = f1_score(test.labels.actual, peer.predict(test_inputs), average="weighted")
        ours = race(
            (trainer.base for _ in trainer), test.features, test.labels.actual, peer_f1 - TOLERANCE
        )
        plain = race(
            plain_loop(inputs, training.labels.actual),
            test_inputs,
            test.labels.actual,
            peer_f1 - TOLERANCE,
        )
    return [peer_f1, ours, peer_seconds, plain]


def compare(data: Path | None) -> tuple[list[list[str]], list[float]]:
    """A row for each scene, and each peer's time over ours as a geometric mean."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = np.array([*pool.map(partial(measure, data), real_scenes(data))])
    rows = [
        [name, f"{f1:.3f}", *(f"{s:.1f}" for s in seconds)]
        for name, (f1, *seconds) in zip(real_scenes(data), results, strict=True)
    ]
    ratios = np.exp(
        np.log(results[:, 2:].clip(max=[np.inf, PATIENCE_SECONDS]) / results[:, 1:2]).mean(axis=0)
    )
    return rows, ratios.tolist()
