"""Where a network runs, and steps that a GPU replays without going through Python."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

import torch
from torch import Tensor, nn

from spatialfair_core.choices import DeviceName
from spatialfair_core.errors import InputError

CPU = torch.device("cpu")

_WARM_UP_STEPS = 3  # libraries allocate on first use, which a capture forbids
_capturing = threading.Lock()  # a process can capture only one graph at a time

Module = TypeVar("Module", bound=nn.Module)


def choose_device(name: DeviceName) -> torch.device:
    """`auto` is the CPU for as long as benchmarks/gpu.py has no result from a real GPU."""
    if name in ("auto", "cpu"):
        return CPU
    if name != "cuda":
        raise InputError(f"There is no device '{name}'. Use auto, cpu, cuda.")
    if not torch.cuda.is_available():
        cause = "finds no NVIDIA GPU" if torch.version.cuda else "was built without CUDA"
        raise InputError(f"The GPU cannot be used: this PyTorch {cause}. Use the CPU.")
    return torch.device("cuda")


def device_of(network: nn.Module) -> torch.device:
    """The CPU for a module that holds no tensors."""
    return next((each.device for each in chain(network.parameters(), network.buffers())), CPU)


def copy_to(network: Module, device: torch.device) -> Module:
    """Even on one device, `to` is needed: it packs a copied LSTM's weights again for cuDNN."""
    return copy.deepcopy(network).to(device)


@contextmanager
def seeded_globally(seed: int) -> Iterator[None]:
    """For a user's module, whose dropout draws on torch's global generator. It is restored."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def single_threaded() -> Iterator[None]:
    """Steps this small gain nothing from threads, and results then do not depend on the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class GraphedStep:
    """A training step as a CUDA graph.

    Calls `step(batch)` a few times, then records its kernels as a CUDA graph and replays that. So
    batches keep one size, and whatever else changes between steps is changed in place.
    """

    def __init__(self, step: Callable[[Tensor], None]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self._batch = torch.empty(0)

    def __call__(self, batch: Tensor) -> None:
        self._calls += 1
        if self._calls <= _WARM_UP_STEPS:
            self._warm_up(batch)
            return
        if self._calls == _WARM_UP_STEPS + 1:
            self._capture(batch)
        self._batch.copy_(batch)
        self._graph.replay()

    def _warm_up(self, batch: Tensor) -> None:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            self._step(batch)
        torch.cuda.current_stream().wait_stream(self._stream)

    def _capture(self, batch: Tensor) -> None:
        self._batch = batch.clone()
        # thread_local leaves other jobs free to use the GPU meanwhile.
        with (
            _capturing,
            torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"),
        ):
            self._step(self._batch)
