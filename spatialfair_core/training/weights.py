"""Models to and from safetensors files. Nothing is ever pickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from spatialfair_core.data.layers import MAX_CLASSES
from spatialfair_core.errors import InputError
from spatialfair_core.io.imagery import MAX_BANDS
from spatialfair_core.training.correction import Correction, Layout
from spatialfair_core.training.devices import CPU, copy_to
from spatialfair_core.training.networks import Dnn, Lstm, Model, Scaling


def encode_model(model: Model, classes: int, notice: str | None = None) -> bytes:
    network = model.network
    about = {
        "network": {Dnn: "dnn", Lstm: "lstm"}.get(type(network), "custom"),
        "bands": len(model.scaling.mean),
        "classes": classes,
        "dates": network.dates if isinstance(network, Lstm) else None,
        "notice": notice,
    }
    return _encode(model, about)


def encode_correction(correction: Correction, notice: str | None = None) -> bytes:
    return _encode(correction, asdict(correction.layout) | {"notice": notice})


def load_model(path: Path, network: nn.Module | None = None) -> Model:
    """A user's own architecture is not stored, so it is given as `network`, and is copied."""
    with _reading(path) as (about, weights):
        if not (0 < about["bands"] <= MAX_BANDS and 0 < about["classes"] <= MAX_CLASSES):
            raise ValueError("sizes beyond the limits")
    sizes = about["bands"], about["classes"], torch.Generator()
    if about["network"] == "dnn":
        network = Dnn(*sizes)
    elif about["network"] == "lstm":
        network = Lstm(*sizes, about["dates"])
    elif network is None:
        raise InputError(
            f"{path.name} is from a model of your own. Open it from Python, and pass as `network` "
            "a module of the same architecture, or the same estimator."
        )
    model = Model(Scaling(about["bands"]), copy_to(network, CPU))
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"The weights in {path.name} do not fit the network: {error}") from error
    return model.eval()


def load_correction(path: Path) -> Correction:
    with _reading(path) as (about, weights):
        layout = Layout(about["classes"], tuple(about["bands"]), about["hidden"], about["place"])
        sizes = layout.classes, layout.hidden, len(layout.bands)
        if max(sizes) > MAX_CLASSES:
            raise ValueError("sizes beyond the limits")
        correction = Correction(layout, torch.Generator())
        correction.load_state_dict(weights)
    return correction.eval()


def _encode(module: nn.Module, about: dict[str, Any]) -> bytes:
    tensors = {name: each.contiguous().clone() for name, each in module.state_dict().items()}
    return save(tensors, {"spatialfair": json.dumps(about)})


@contextmanager
def _reading(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Tensor]]]:
    """What the file says of itself, and its tensors. A failure in the block means damage too."""
    try:
        with safe_open(path, "pt") as stored:
            about = json.loads(stored.metadata()["spatialfair"])
        yield about, load_file(path)
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is missing or damaged. Copy the run again.") from error
