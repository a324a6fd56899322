"""What the benchmarks share: their scenes, timing and tables."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import spatialfair_core as sf

Result = TypeVar("Result")

SAMPLES = ("united-states", "raleigh")
DATA_HELP = "A folder whose subfolders crops and gewata each hold image.tif and labels.tif."


def real_scenes(data: Path | None) -> list[str]:
    return [*SAMPLES, *(["crops", "gewata"] if data else [])]


def load(name: str, data: Path | None) -> sf.Scene:
    if name in SAMPLES or data is None:
        return sf.load_sample(name)
    return sf.load_scene(data / name / "image.tif", data / name / "labels.tif", name=name)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def base_map(name: str, data: Path | None) -> sf.ScoredMap:
    """The scene's base model, as a finished map that is scored on every labelled pixel."""
    with tempfile.TemporaryDirectory() as folder:
        sf.train(load(name, data), folder, sf.Settings(goal="none"))
        scored = sf.load_map(Path(folder, "prediction.tif"), Path(folder, "labels.tif"))
    return replace(scored, name=name)


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the median seconds that it took."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return result, statistics.median(seconds)


def data_folder(description: str | None) -> Path | None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help=DATA_HELP)
    return parser.parse_args().data
