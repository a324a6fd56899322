"""The scenes that the benchmarks run on."""

from pathlib import Path

import spatialfair_core as sf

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
