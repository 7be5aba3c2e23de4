"""The training loop: seeded, resumable, on a GPU if there is one."""

import io
import warnings
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gluepath.files import write_atomically
from gluepath.teach.optimiser import Optimiser

_PEAK_RATE = 5e-3
_CHECKPOINT_STEPS = 200


class Lesson(Protocol):
    network: nn.Module

    def blank_inputs(self) -> dict[str, Tensor]:
        """The network's inputs by name, in order."""

    def batch(self, rng: np.random.Generator) -> list[Tensor]:
        """Random inputs, then their truth."""

    def loss(self, *batch: Tensor) -> Tensor: ...


def fit(lesson: Lesson, steps: int, seed: int, checkpoint: Path) -> None:
    """Train `lesson.network`. Each step's batch depends only on the seed and the step, so resuming changes nothing."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = lesson.network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(network)
    done = _restore(checkpoint, network, optimiser) if checkpoint.exists() else 0
    torch.set_flush_denormal(True)
    mean_loss = 0.0
    with tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=2) as progress:
        for step in progress:
            network.zero_grad()
            loss = lesson.loss(*(tensor.to(device) for tensor in lesson.batch(np.random.default_rng([seed, step]))))
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step(_PEAK_RATE * min((step + 1) / 50, 1, (1 - step / steps) / 0.8))
            mean_loss += (loss.item() - mean_loss) / min(step - done + 1, 200)
            progress.set_postfix_str(f"loss {mean_loss:.3f}", refresh=False)
            if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
                _save(checkpoint, network, optimiser, step + 1)


def to_onnx(lesson: Lesson) -> bytes:
    inputs = lesson.blank_inputs()
    sizes = {name: {2: "rows", 3: "columns"} if name == "raster" else {2: "stations"} for name in inputs}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The newer exporter needs a further package, and writes the source's paths into the file.
        torch.onnx.export(
            lesson.network.cpu().eval(),
            tuple(inputs.values()),
            content := io.BytesIO(),  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["answer"],
            dynamic_axes=sizes,
            opset_version=17,
            dynamo=False,
        )
    return content.getvalue()


def _tensors(network: nn.Module, optimiser: Optimiser) -> dict[str, Tensor]:
    velocities = {f"velocity/{index}": velocity for index, velocity in enumerate(optimiser.velocities)}
    return {f"network/{name}": tensor for name, tensor in network.state_dict().items()} | velocities


def _save(checkpoint: Path, network: nn.Module, optimiser: Optimiser, done: int) -> None:
    """As plain arrays, because PyTorch's own format is a pickle."""
    tensors = _tensors(network, optimiser) | {"done": torch.tensor(done)}
    for index, state in optimiser.adam.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
    write_atomically(checkpoint, content.getvalue())


def _restore(checkpoint: Path, network: nn.Module, optimiser: Optimiser) -> int:
    with np.load(checkpoint) as file:
        saved = {name: torch.from_numpy(array) for name, array in file.items()}
    for name, tensor in _tensors(network, optimiser).items():
        tensor.copy_(saved[name])
    adam = optimiser.adam.state_dict()
    for name in saved:
        if name.startswith("adam/"):
            _, index, key = name.split("/")
            adam["state"].setdefault(int(index), {})[key] = saved[name]
    optimiser.adam.load_state_dict(adam)
    return int(saved["done"])
