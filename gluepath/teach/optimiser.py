"""The optimisers, each with its schedule."""

from typing import Protocol

import torch
from torch import Tensor, nn

_MOMENTUM = 0.93
_DECAY = 0.03


class Optimiser(Protocol):
    inner: torch.optim.Optimizer
    state: list[Tensor]  # whatever else a checkpoint must hold

    def step(self, step: int, loss: float) -> None: ...


class Muon:
    """Orthogonalised momentum for the hidden kernels and AdamW for the rest; the rate warms up, holds, and falls to 0.

    PyTorch's own Muon takes only matrices, and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, network: nn.Module, steps: int, peak_rate: float) -> None:
        self._weights, self._steps, self._peak_rate = list(network.parameters()), steps, peak_rate
        self._kernels = [weight for weight in self._weights if weight.dim() == 4 and min(weight.shape[:2]) >= 16]
        rest = [weight for weight in self._weights if all(weight is not kernel for kernel in self._kernels)]
        self.inner: torch.optim.Optimizer = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0)
        self.state = [torch.zeros_like(kernel) for kernel in self._kernels]

    @torch.no_grad()
    def step(self, step: int, loss: float) -> None:
        nn.utils.clip_grad_norm_(self._weights, 2.0)
        rate = self._peak_rate * min((step + 1) / 50, 1, (1 - step / self._steps) / 0.8)
        self.inner.param_groups[0]["lr"] = rate
        self.inner.step()
        for kernel, velocity in zip(self._kernels, self.state, strict=True):
            assert kernel.grad is not None
            velocity.lerp_(kernel.grad, 1 - _MOMENTUM)
            update = _orthogonalised(kernel.grad.lerp(velocity, _MOMENTUM).flatten(1))
            # Scaled to the size of an Adam step, so that one rate serves both.
            kernel.mul_(1 - rate * _DECAY).sub_(update.view(kernel.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5)


def _orthogonalised(wide: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    wide = wide / (wide.norm() + 1e-12)
    for _ in range(5):
        gram = wide @ wide.T
        wide = 3.4445 * wide + (2.0315 * gram @ gram - 4.775 * gram) @ wide
    return wide


class PaperSgd:
    """The paper's SGD. It does not say what a plateau is; here it is 10 epochs without a new lowest loss."""

    def __init__(self, network: nn.Module, epoch_steps: int) -> None:
        self._epoch_steps = epoch_steps
        self.inner: torch.optim.Optimizer = torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=0.0005)
        self.state = [torch.tensor(start) for start in (0.01, 0.0, torch.inf, 0.0)]

    def step(self, step: int, loss: float) -> None:
        rate, epoch_loss, lowest_loss, stale_epochs = self.state
        self.inner.param_groups[0]["lr"] = rate.item()
        self.inner.step()
        epoch_loss += loss
        if (step + 1) % self._epoch_steps == 0:
            stale_epochs.fill_(0 if epoch_loss < lowest_loss else stale_epochs + 1)
            lowest_loss.clamp_(max=epoch_loss)
            epoch_loss.zero_()
            if stale_epochs >= 10:
                rate /= 10
                stale_epochs.zero_()
