"""Reading photos. Pillow, unlike OpenCV, tells a picture's size before unpacking it, and notices a truncated one."""

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from gluepath.arrays import Image
from gluepath.errors import InputError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic")
MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF")
_SIDES = range(16, 513)  # pixels: smaller is refused, larger is reduced


def holds_heights(path: Path) -> bool:
    """Whether an image file has one channel of more than 8 bits."""
    if path.suffix.lower() not in (".png", ".tif", ".tiff") or not path.is_file():
        return False
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path, formats=_FORMATS) as picture:
            return picture.mode[0] in "IF"
    except Exception:  # Reading it as a photo will say what is wrong.
        return False


def photo_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise InputError(f"{path}: not a file of at most {MAX_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def decoded(data: bytes, name: object) -> Image:
    """Red, green, blue and alpha; upright; reduced to at most 512 pixels a side."""
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            if min(picture.size) < _SIDES[0] or picture.width * picture.height > MAX_PIXELS:
                raise ValueError(f"it must be {_SIDES[0]} pixels a side or more, and at most {MAX_PIXELS:,} in all")
            picture.draft(None, (_SIDES[-1], _SIDES[-1]))
            upright = PIL.ImageOps.exif_transpose(picture).convert("RGBA")
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"{name}: not a picture in any of the formats {', '.join(_FORMATS)}") from error
    except Exception as error:  # Pillow's decoders share no narrower base.
        raise InputError(f"{name}: the picture cannot be read: {error}") from error
    upright.thumbnail((_SIDES[-1], _SIDES[-1]))
    return np.asarray(upright)


def read_photo(path: Path) -> Image:
    return decoded(photo_bytes(path), path)


def on_white(rgba: Image) -> Image:
    flat: Image = (255 - (255 - rgba[..., :3]) * (rgba[..., 3:] / np.float32(255))).round().astype(np.uint8)
    return flat
