"""The training loop: seeded, resumable, on a GPU if there is one."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gluepath.arrays import Floats
from gluepath.files import write_atomically
from gluepath.teach.examples import Example
from gluepath.teach.optimiser import Optimiser

_CHECKPOINTS = 40


class Lesson(Protocol):
    network: nn.Module
    error_name: str

    def blank_inputs(self) -> dict[str, Tensor]:
        """The network's inputs by name, in order."""

    def batch(self, examples: Sequence[Example], rng: np.random.Generator) -> list[Tensor]:
        """Random inputs, then their truth. `examples` are in order of length."""

    def marks(self, *batch: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the error that `error_name` describes."""


def fit(
    lesson: Lesson,
    make_optimiser: Callable[[nn.Module], Optimiser],
    examples: Sequence[Example],
    held_back: Sequence[Example],
    steps: int,
    seed: int,
    checkpoint: Path,
) -> Floats:
    """Train `lesson.network`. Each step's batch depends only on the seed and the step, so resuming changes nothing.

    Returns a row for each checkpoint: step, loss, error, then loss and error on `held_back`.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = lesson.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = make_optimiser(network)
    history = _restore(checkpoint, network, optimiser) if checkpoint.exists() else np.empty((0, 5))
    done = int(history[-1, 0]) if len(history) else 0
    examples, held_back = (sorted(some, key=lambda example: example.length_pixels) for some in (examples, held_back))

    def marks(some: Sequence[Example], step: int) -> tuple[Tensor, Tensor]:
        return lesson.marks(*(tensor.to(device) for tensor in lesson.batch(some, np.random.default_rng([seed, step]))))

    recent = []
    with tqdm(range(done, steps), checkpoint.stem, total=steps, initial=done, mininterval=2) as progress:
        for step in progress:
            network.train().zero_grad()
            loss, error = marks(examples, step)
            torch.autograd.backward(loss)
            optimiser.step(step, loss.item())
            recent.append((loss.item(), error.item()))
            if (step + 1) % max(steps // _CHECKPOINTS, 10) and step + 1 < steps:
                continue
            network.eval()
            with torch.no_grad():
                tests = [[mark.item() for mark in marks(held_back, test)] for test in range(2 if held_back else 0)]
            history = np.vstack([history, [step + 1, *np.mean(recent, axis=0), *np.mean(tests or [[np.nan] * 2], 0)]])
            _save(checkpoint, network, optimiser, history)
            progress.set_postfix_str(f"loss {history[-1, 1]:.3f}", refresh=False)
            recent.clear()
    return history


def _tensors(network: nn.Module, optimiser: Optimiser) -> dict[str, Tensor]:
    state = {f"state/{index}": tensor for index, tensor in enumerate(optimiser.state)}
    return {f"network/{name}": tensor for name, tensor in network.state_dict().items()} | state


def _save(checkpoint: Path, network: nn.Module, optimiser: Optimiser, history: Floats) -> None:
    """As plain arrays, because PyTorch's own format is a pickle."""
    tensors = _tensors(network, optimiser)
    for index, state in optimiser.inner.state_dict()["state"].items():
        tensors |= {f"inner/{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    np.savez(content := io.BytesIO(), allow_pickle=False, history=history, **arrays)
    write_atomically(checkpoint, content.getvalue())


def _restore(checkpoint: Path, network: nn.Module, optimiser: Optimiser) -> Floats:
    with np.load(checkpoint) as file:
        saved = {name: torch.from_numpy(array) for name, array in file.items()}
    for name, tensor in _tensors(network, optimiser).items():
        tensor.copy_(saved[name])
    inner = optimiser.inner.state_dict()
    for name in saved:
        if name.startswith("inner/"):
            _, index, key = name.split("/")
            inner["state"].setdefault(int(index), {})[key] = saved[name]
    optimiser.inner.load_state_dict(inner)
    return saved["history"].numpy()
