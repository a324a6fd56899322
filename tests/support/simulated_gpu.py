"""A stand-in for a GPU that computes on the CPU, but is as strict as the real one.

Its tensors do not mix with the CPU's and cannot be read by NumPy. Its graphs record operations
with their arguments frozen, run nothing while they record, and forbid transfers.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
aten = torch.ops.aten


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        with torch.inference_mode(values.is_inference()):
            tensor = torch.Tensor._make_wrapper_subclass(
                cls, values.shape, values.stride(), dtype=values.dtype, device=DEVICE
            )
        tensor.values_held = values
        return tensor

    def __deepcopy__(self, memo):
        clone = self.detach().clone()
        if isinstance(self, torch.nn.Parameter):
            clone = torch.nn.Parameter(clone, self.requires_grad)
        return memo.setdefault(id(self), clone)

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        raise AssertionError("The simulation is not running.")


class SimulatedGpu(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.recording, self.replays = None, 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        with self:  # in inference mode, composite operations arrive whole
            if (parts := function.decompose(*args, **kwargs)) is not NotImplemented:
                return parts
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        inside = any(isinstance(each, OnDevice) for each in tensors)
        stays = kwargs.get("device") == DEVICE or (inside and kwargs.get("device") is None)
        if not (inside or stays):
            return function(*args, **kwargs)
        from_host = [each for each in tensors if not isinstance(each, OnDevice) and each.dim()]
        if from_host and function not in (aten._to_copy.default, aten.copy_.default):
            raise RuntimeError(f"{function} was given tensors on two devices.")
        if "device" in kwargs:
            kwargs["device"] = torch.device("cpu")
        plain, named = tree_map_only(OnDevice, lambda each: each.values_held, (args, kwargs))
        changes = function._schema.is_mutable
        if self.recording is not None and (from_host or not stays or "_local_" in str(function)):
            raise RuntimeError(f"{function} cannot be captured.")
        result = None if changes and self.recording is not None else function(*plain, **named)
        if self.recording is not None and not function.is_view:
            self.recording.append((function, plain, named, None if changes else result))
        if changes:
            return args[0] if function._schema.returns else None
        return tree_map_only(torch.Tensor, OnDevice, result) if stays else result

    def new_graph(self):
        steps = []

        def replay():
            self.replays += 1
            with torch.no_grad():
                for function, plain, named, recorded in steps:
                    fresh = function(*plain, **named)
                    for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=False):
                        if old is not None and old.data_ptr() != new.data_ptr():
                            old.copy_(new)

        return SimpleNamespace(steps=steps, replay=replay)

    @contextmanager
    def capture(self, graph, **options):
        self.recording = graph.steps
        yield
        self.recording = None

    def install(self, monkeypatch):
        stream = SimpleNamespace(wait_stream=lambda other: None)
        for name, stand_in in {
            "CUDAGraph": self.new_graph,
            "graph": self.capture,
            "Stream": lambda: stream,
            "current_stream": lambda: stream,
            "stream": nullcontext,
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)
        monkeypatch.setattr("spatialfair_core.training.loop.choose_device", lambda name: DEVICE)
