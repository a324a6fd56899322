"""Models to and from safetensors files. Nothing is ever pickled."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from spatialfair_core.data.layers import MAX_CLASSES
from spatialfair_core.errors import InputError
from spatialfair_core.io.imagery import MAX_BANDS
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
    tensors = {name: each.contiguous().clone() for name, each in model.state_dict().items()}
    return save(tensors, {"spatialfair": json.dumps(about)})


def load_model(path: Path, network: nn.Module | None = None) -> Model:
    """A user's own architecture is not stored, so it is given as `network`, and is copied."""
    try:
        with safe_open(path, "pt") as stored:
            about = json.loads(stored.metadata()["spatialfair"])
        weights = load_file(path)
        if not (0 < about["bands"] <= MAX_BANDS and 0 < about["classes"] <= MAX_CLASSES):
            raise ValueError("sizes beyond the limits")
    except (OSError, SafetensorError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is missing or damaged. Copy the run again.") from error
    sizes = about["bands"], about["classes"], torch.Generator()
    if about["network"] == "dnn":
        network = Dnn(*sizes)
    elif about["network"] == "lstm":
        network = Lstm(*sizes, about["dates"])
    elif network is None:
        raise InputError(
            f"{path.name} holds the weights of your own network. Open it from Python, and pass a "
            "module of the same architecture as `network`."
        )
    model = Model(Scaling(about["bands"]), copy_to(network, CPU))
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"The weights in {path.name} do not fit the network: {error}") from error
    return model.eval()
