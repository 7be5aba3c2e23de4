"""The frozen networks, run from their published safetensors. That needs neither transformers nor torchvision."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch.nn import functional

from gluepath.arrays import Floats, Image
from gluepath.errors import UsageError

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SIDE = 224
_HEADS, _PATCH, _LAYERS, _MIDDLE = 6, 14, 12, 5
_VGG_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


@dataclass(frozen=True)
class Tokens:
    """What DINOv2 makes of a picture. Patches are in reading order, on a grid of `shape`."""

    shape: tuple[int, int]
    whole: Floats  # (384,): the class token
    middle: Floats  # (patches, 384): half way up the network, where material and print are still told apart
    last: Floats  # (patches, 384)
    attention: Floats  # (patches,): of the class token, in the last layer


@cache
def _weights(repository: str, revision: str, prefix: str = "") -> dict[str, torch.Tensor]:
    try:
        with safe_open(hf_hub_download(repository, "model.safetensors", revision=revision), "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys() if name.startswith(prefix)}  # noqa: SIM118
    except Exception as error:  # The hub's, the network's and the file's errors share no narrower base.
        cause = str(error).partition("\n")[0]
        raise UsageError(f"cannot load {repository} from Hugging Face or its local cache: {cause}") from error


def _batch(rgb: Image, cell: int) -> torch.Tensor:
    """About 224 x 224 pixels' worth, in whole cells, with the picture's own proportions up to 4 to 1."""
    stretch = np.sqrt(np.clip(rgb.shape[1] / rgb.shape[0], 1 / 4, 4))
    size = [round(_SIDE * scale / cell) * cell for scale in (stretch, 1 / stretch)]
    pixels = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < rgb.shape[1] else cv2.INTER_CUBIC)
    return torch.from_numpy(((pixels / 255 - _MEAN) / _DEVIATION).astype(np.float32)).permute(2, 0, 1)[None]


@torch.inference_mode()
def dinov2_tokens(rgb: Image) -> Tokens:
    weights = _weights("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")

    def of(layer: str) -> tuple[torch.Tensor, torch.Tensor]:
        return weights[f"{layer}.weight"], weights[f"{layer}.bias"]

    def normed(tokens: torch.Tensor, layer: str) -> torch.Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], *of(layer), eps=1e-6)

    patches = functional.conv2d(_batch(rgb, _PATCH), *of("embeddings.patch_embeddings.projection"), stride=_PATCH)
    places = weights["embeddings.position_embeddings"][0]
    patches += functional.interpolate(places[1:].T.reshape(1, -1, 37, 37), patches.shape[2:], mode="bicubic")
    tokens = torch.cat([weights["embeddings.cls_token"][0] + places[:1], patches[0].flatten(1).T])
    for index in range(_LAYERS):
        layer = f"encoder.layer.{index}"
        seen = normed(tokens, f"{layer}.norm1")
        query, key, value = (
            functional.linear(seen, *of(f"{layer}.attention.attention.{role}"))
            .view(1, len(seen), _HEADS, -1)
            .transpose(1, 2)
            for role in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        mixed = functional.linear(mixed, *of(f"{layer}.attention.output.dense"))
        tokens = tokens + weights[f"{layer}.layer_scale1.lambda1"] * mixed
        hidden = functional.gelu(functional.linear(normed(tokens, f"{layer}.norm2"), *of(f"{layer}.mlp.fc1")))
        tokens = tokens + weights[f"{layer}.layer_scale2.lambda1"] * functional.linear(hidden, *of(f"{layer}.mlp.fc2"))
        if index == _MIDDLE:
            middle = functional.layer_norm(tokens, tokens.shape[-1:])
    attention = (query[0, :, :1] @ key[0].mT / key.shape[-1] ** 0.5).softmax(dim=-1).mean(dim=(0, 1))
    last, (rows, columns) = normed(tokens, "layernorm").numpy(), patches.shape[2:]
    return Tokens((rows, columns), last[0], middle[1:].numpy(), last[1:], attention[1:].numpy())


@torch.inference_mode()
def vgg16_map(rgb: Image) -> Floats:
    """(rows, columns, 512): the last convolution's output."""
    weights = _weights("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", "features.")
    image = _batch(rgb, 16).contiguous(memory_format=torch.channels_last)
    for block in _VGG_BLOCKS:
        image = functional.max_pool2d(image, 2) if block[0] else image
        for layer in block:
            kernel, bias = weights[f"features.{layer}.weight"], weights[f"features.{layer}.bias"]
            image = functional.conv2d(image, kernel, bias, padding=1).relu_()
    return image[0].permute(1, 2, 0).numpy()
