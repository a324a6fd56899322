"""Training on a GPU by CUDA graphs, against eager PyTorch on it and against the CPU.

python -m benchmarks.gpu --data FOLDER
"""

import tempfile
import time
from contextlib import nullcontext
from unittest import mock

import spatialfair_core as sf
from benchmarks.harness import data_folder, load, print_table, real_scenes
from spatialfair_core.choices import DeviceName
from spatialfair_core.training import learner


def measure(scene: sf.Scene, device: DeviceName, eager: bool) -> list[str]:
    ends = {}

    def clock(progress: sf.Progress) -> None:
        phase = progress.replay.history[-1].phase if progress.replay else "reading"
        if progress.share < 0.93 or phase not in ends:
            ends[phase] = time.perf_counter()

    no_graphs = mock.patch.object(learner, "GraphedStep", lambda step: step)
    with tempfile.TemporaryDirectory() as folder, no_graphs if eager else nullcontext():
        scores = sf.train(scene, folder, sf.Settings(device=device), on_progress=clock).scores
    seconds = ends["base"] - ends["reading"], ends["goal"] - ends["base"]
    figures = scores.base.overall, scores.model.overall, scores.model.shortfall
    return [*(f"{each:.2f}" for each in seconds), *(f"{each:.3f}" for each in figures)]


def main() -> None:
    data = data_folder(__doc__)
    measure(sf.load_sample("farmland"), "cuda", eager=False)  # CUDA's own start is not timed
    ways: dict[str, tuple[DeviceName, bool]] = {
        "CPU": ("cpu", False),
        "GPU, eager": ("cuda", True),
        "GPU, graphs": ("cuda", False),
    }
    rows = [
        [name, way, *measure(load(name, data), *ways[way])]
        for name in real_scenes(data)
        for way in ways
    ]
    print_table(["Scene", "How", "Base, s", "Steering, s", "Base F1", "F1", "Shortfall"], rows)


if __name__ == "__main__":
    main()
