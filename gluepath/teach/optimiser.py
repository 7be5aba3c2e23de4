"""The optimiser: orthogonalised momentum (Muon) for the hidden kernels, AdamW for the rest."""

import torch
from torch import Tensor, nn

_MOMENTUM = 0.93
_DECAY = 0.03


class Optimiser:
    """PyTorch's own Muon takes only matrices, and works in bfloat16, which is slow on most CPUs."""

    def __init__(self, network: nn.Module) -> None:
        self._kernels = [weight for weight in network.parameters() if weight.dim() == 4 and min(weight.shape[:2]) >= 16]
        rest = [weight for weight in network.parameters() if all(weight is not kernel for kernel in self._kernels)]
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0)
        self.velocities = [torch.zeros_like(kernel) for kernel in self._kernels]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for kernel, velocity in zip(self._kernels, self.velocities, strict=True):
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
