"""Every speed target, and each feature at three sizes. Needs Chromium, Linux and 5 GB of disk.

python -m benchmarks.speed --data FOLDER
"""

import os
import tempfile
from pathlib import Path

import spatialfair_core as sf
from benchmarks import base_model, pages, scale
from benchmarks.harness import base_map, data_folder, load, print_table
from benchmarks.large_inputs import PAPER_SIDE, TENFOLD_SIDE, tiled_scene
from spatialfair_core.locations import WORKSPACE_VARIABLE


def measure(data: Path | None, scratch: Path) -> None:
    name, sample = "crops" if data else "raleigh", sf.load_sample()
    by_scene, (over_sklearn, over_loop) = base_model.compare(data)
    audits = scale.auditing(scratch, base_map(name, data))
    sizes = {
        "sample": (sample.imagery.paths[0], sample.labels_path),
        "paper": tiled_scene(scratch, load(name, data), PAPER_SIDE),
        "tenfold": tiled_scene(scratch, load(name, data), TENFOLD_SIDE),
    }
    commands = {size: scale.by_command(files, scratch / size) for size, files in sizes.items()}
    calls = [scale.by_api(sizes[size], scratch / f"api-{size}") for size in ("sample", "paper")]
    run = sf.open_run(scratch / "paper/run")
    share = scale.prediction_share(run, sizes["paper"][0], scratch / "map.tif")
    (seconds, memory), (tenfold, more) = commands["paper"]["train"], commands["tenfold"]["train"]
    targets = [
        ["Base model, against scikit-learn", "10 times as fast", f"{over_sklearn:.0f} times"],
        ["Base model, against a `DataLoader` loop", "4 times as fast", f"{over_loop:.1f} times"],
        ["The paper's size: `train`", "60 s, 2 GB", f"{seconds:.0f} s, {memory:.1f} GB"],
        [
            "Ten times the pixels",
            "11 times as long",
            f"{tenfold / seconds:.1f} times, {more:.1f} GB",
        ],
        ["Prediction, against the bare network on every core", "70% of its rate", f"{share:.0%}"],
        *audits,
        *pages.measure(scratch, sizes["paper"]),
    ]
    print_table(["What", "Target", "Measured"], targets)
    print_table(
        [
            "Feature",
            "Sample",
            "The paper's size",
            "Ten times that",
            "API: sample",
            "API: the paper's size",
        ],
        [
            [
                f"`{feature}`",
                *("{:.1f} s, {:.1f} GB".format(*each[feature]) for each in commands.values()),
                *(f"{each[feature]:.1f} s" for each in calls),
            ]
            for feature in calls[0]
        ],
    )
    print_table(
        ["Scene", "scikit-learn's F1", "SpatialFair, s", "scikit-learn, s", "DataLoader loop, s"],
        by_scene,
    )


def main() -> None:
    data = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[WORKSPACE_VARIABLE] = str(Path(scratch, "attempts"))
        measure(data, Path(scratch))


if __name__ == "__main__":
    main()
