"""The networks, and the model that wraps one with its input scaling."""

import itertools
import math
from typing import Self, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from spatialfair_core.training.devices import CPU, device_of, single_threaded
from spatialfair_core.workers import parallel_map

Network: TypeAlias = nn.Module  # for signatures outside this package

DNN_LAYERS = 8
DNN_WIDTH = 64
LSTM_WIDTH = 32

_WORTH_THREADS = 45_000  # pixels
_OUTLIER = 20.0


class Dnn(nn.Sequential):
    """Eight fully connected layers on one pixel's bands."""

    def __init__(self, bands: int, classes: int, generator: torch.Generator) -> None:
        widths = [bands, *[DNN_WIDTH] * (DNN_LAYERS - 1), classes]
        linears = [nn.Linear(*pair) for pair in itertools.pairwise(widths)]
        super().__init__(*[layer for each in linears for layer in (each, nn.SiLU())][:-1])
        for linear in linears:
            initialise(linear, linear.in_features, generator)
        for hidden in linears[1:-1]:
            nn.init.orthogonal_(hidden.weight, math.sqrt(2), generator)
            nn.init.zeros_(hidden.bias)


class Lstm(nn.Module):
    """An LSTM over dates, whose states are pooled. Bands are ordered date by date."""

    def __init__(self, bands: int, classes: int, generator: torch.Generator, dates: int) -> None:
        super().__init__()
        self.dates = dates
        # Two more inputs tell the time of year, which a short memory could not count out.
        self.lstm = nn.LSTM(bands // dates + 2, LSTM_WIDTH, batch_first=True)
        self.head = nn.Sequential(
            nn.Linear(2 * LSTM_WIDTH, DNN_WIDTH), nn.SiLU(), nn.Linear(DNN_WIDTH, classes)
        )
        initialise(self, LSTM_WIDTH, generator)

    def forward(self, features: Tensor) -> Tensor:
        series = features.unflatten(1, (self.dates, -1))
        angles = torch.linspace(0, 1.5 * math.pi, self.dates, device=features.device)
        clock = torch.stack([angles.sin(), angles.cos()], 1).expand(len(series), -1, -1)
        states, _ = self.lstm(torch.cat([series, clock], 2))
        return self.head(torch.cat([states.mean(1), states[:, -1]], 1))


class Scaling(nn.Module):
    """A network's input scaling.

    Raw band values to network inputs. A missing value becomes its band's mean.
    """

    mean: Tensor
    centre: Tensor
    spread: Tensor
    limit: Tensor
    mixing: Tensor

    def __init__(self, bands: int) -> None:
        """Until it is fitted, values pass through unchanged."""
        super().__init__()
        self.register_buffer("mean", torch.zeros(bands))
        self.register_buffer("centre", torch.zeros(bands))
        self.register_buffer("spread", torch.ones(bands))
        self.register_buffer("limit", torch.tensor(torch.inf))
        self.register_buffer("mixing", torch.eye(bands))

    def fill_from(self, features: np.ndarray) -> Self:
        self.mean = torch.from_numpy(features).double().nanmean(0).nan_to_num().float()
        return self

    def standardise(self, features: np.ndarray) -> Self:
        deviation = self.fill_from(features)(torch.from_numpy(features)).double().std(0).float()
        self.centre = self.mean.clone()
        self.spread = torch.where(deviation > 1e-6 * self.mean.abs(), deviation, 1)
        self.limit = torch.tensor(_OUTLIER)
        return self

    def whiten(self, features: np.ndarray) -> Self:
        """Bands are strongly correlated, and training is much faster once they are not."""
        standard = self.standardise(features)(torch.from_numpy(features)).double()
        variances, axes = torch.linalg.eigh(standard.T @ standard / len(standard))
        # With many bands the faint directions are noise, and are amplified less.
        floor = min(1.0, 1e-4 * len(variances) ** 2)
        self.mixing = (axes * (variances.clamp(min=0) + floor).rsqrt() @ axes.T).float()
        return self

    def forward(self, values: Tensor) -> Tensor:
        filled = torch.where(values.isnan(), self.mean, values)
        return ((filled - self.centre) / self.spread).clamp(-self.limit, self.limit) @ self.mixing


class Model(nn.Module):
    """A network with its scaling.

    Raw band values, (pixels, bands), to logits, (pixels, classes).
    """

    def __init__(self, scaling: Scaling, network: nn.Module) -> None:
        super().__init__()
        self.scaling, self.network = scaling, network

    def forward(self, values: Tensor) -> Tensor:
        return self.network(self.scaling(values))


def is_built_in(network: nn.Module) -> bool:
    return type(network) in (Dnn, Lstm)


def likeliest(logits: Tensor) -> np.ndarray:
    """On the CPU, NumPy's argmax is the faster."""
    return logits.numpy().argmax(1) if logits.device == CPU else logits.argmax(1).cpu().numpy()


def classify(network: nn.Module, features: Tensor) -> np.ndarray:
    """The position of each pixel's likeliest class, as uint8."""
    predicted, device = np.empty(len(features), np.uint8), device_of(network)
    size = prediction_batch(device)
    network.eval()
    with torch.inference_mode():
        for start in range(0, len(features), size):
            batch = features[start : start + size].to(device)
            predicted[start : start + size] = likeliest(network(batch))
    return predicted


def classify_on_all_cores(network: nn.Module, features: Tensor) -> np.ndarray:
    """The same batches as `classify` takes, and so the same result."""
    if device_of(network) != CPU or len(features) < _WORTH_THREADS:
        return classify(network, features)

    def classify_part(part: Tensor) -> np.ndarray:
        with single_threaded():
            return classify(network, part)

    return np.concatenate(
        list(parallel_map(classify_part, features.split(4 * prediction_batch(CPU))))
    )


def prediction_batch(device: torch.device) -> int:
    """On the CPU, as many pixels as have activations that stay in its cache."""
    return 2048 if device == CPU else 65_536


def relative_cost(network: nn.Module) -> float:
    """Roughly the work for one pixel, as a multiple of the standard DNN's and at least 1."""
    work = sum(parameter.numel() for parameter in network.parameters())
    if isinstance(network, Lstm):
        work += network.dates * sum(parameter.numel() for parameter in network.lstm.parameters())
    return max(1.0, work / (DNN_LAYERS * DNN_WIDTH**2))


def initialise(module: nn.Module, inputs: int, generator: torch.Generator) -> None:
    """PyTorch's usual start, from our own generator: its global one is shared between threads."""
    for parameter in module.parameters():
        nn.init.uniform_(parameter, -(inputs**-0.5), inputs**-0.5, generator)
