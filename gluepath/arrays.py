"""Array types. Points are rows: (N, 2) is x, y and (N, 3) is x, y, z, in millimetres. Images are (row, column)."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
# What OpenCV takes and returns: its stubs do not track element types.
Image: TypeAlias = NDArray[Any]


def as_complex(points: Floats) -> NDArray[np.complexfloating[Any, Any]]:
    """x + iy. As a matrix product this would wake BLAS threads, which then spin on a core that planning needs."""
    return points[:, 0] + np.complex128(1j) * points[:, 1]
