"""Rotations as (N, 3, 3) matrices, and rigid moves as (4, 4). In NumPy, because SciPy takes too long to import."""

import numpy as np

from gluepath.arrays import Floats


def from_vectors(vectors: Floats) -> Floats:
    """From (N, 3) rotation vectors in radians."""
    angle = np.linalg.norm(vectors, axis=1)[:, None, None]
    skew = np.zeros((len(vectors), 3, 3))
    skew[:, [2, 0, 1], [1, 2, 0]] = vectors
    skew -= skew.mT.copy()
    turns: Floats = np.eye(3) + np.sinc(angle / np.pi) * skew + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * (skew @ skew)
    return turns


def from_angles(angles_deg: Floats) -> Floats:
    """From (N, 3) a, b, c: R = Rz(c) Ry(b) Rx(a)."""
    (sa, sb, sc), (ca, cb, cc) = np.sin(np.radians(angles_deg.T)), np.cos(np.radians(angles_deg.T))
    rows = [
        [cc * cb, cc * sb * sa - sc * ca, cc * sb * ca + sc * sa],
        [sc * cb, sc * sb * sa + cc * ca, sc * sb * ca - cc * sa],
        [-sb, cb * sa, cb * ca],
    ]
    return np.ascontiguousarray(np.array(rows).transpose(2, 0, 1))


def to_angles(turns: Floats) -> Floats:
    """(N, 3) a, b, c in degrees, with a and c within 180 of zero."""
    c = np.arctan2(turns[:, 1, 0], turns[:, 0, 0])
    b = np.arctan2(-turns[:, 2, 0], np.hypot(turns[:, 0, 0], turns[:, 1, 0]))
    # Taken from what is left once c is undone, so that it is right in gimbal lock too, where c is arbitrary.
    row = np.cos(c)[:, None] * turns[:, 1] - np.sin(c)[:, None] * turns[:, 0]
    angles: Floats = np.degrees(np.stack([np.arctan2(-row[:, 2], row[:, 1]), b, c], axis=1))
    return angles


def to_running_angles(turns: Floats) -> Floats:
    """The same for a path, without jumps of 360 degrees: a downward nozzle has a near 180, never near -180."""
    angles = to_angles(turns)
    angles[0, 0] = (angles[0, 0] + 45) % 360 - 45
    angles[1:] -= 360 * np.rint((angles[1:] - angles[:-1]) / 360).cumsum(axis=0)
    return angles


def to_quaternions(turns: Floats) -> Floats:
    """(N, 4) w, x, y, z along a path, without changes of sign."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turns.transpose(1, 2, 0)
    outer = np.array(  # 4 q q': its largest row is the best conditioned
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    quaternions: Floats = outer[outer.diagonal().argmax(axis=1), :, np.arange(len(turns))]
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    flips = np.where(np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0, -1, 1)
    quaternions[1:] *= np.cumprod(flips)[:, None]
    return quaternions


def to_vectors(turns: Floats) -> Floats:
    """(N, 3) rotation vectors in radians along a path. They run on past half a turn, where the shortest would flip."""
    quaternions = to_quaternions(turns)
    quaternions *= np.copysign(1, quaternions[0, 0])
    half = np.arctan2(np.linalg.norm(quaternions[:, 1:], axis=1), quaternions[:, 0])
    vectors: Floats = 2 * quaternions[:, 1:] / np.sinc(half / np.pi)[:, None]
    return vectors


def steps_deg(turns: Floats) -> Floats:
    """(N - 1,) the angle from each rotation to the next."""
    chord = np.linalg.norm(turns[1:] - turns[:-1], axis=(1, 2)) / np.sqrt(8)
    angles: Floats = np.degrees(2 * np.arcsin(np.minimum(chord, 1)))
    return angles


def between(turns: Floats, places: Floats) -> Floats:
    """The rotations at fractional indices, turning the shortest way as a robot does on a straight move."""
    before = np.minimum(places.astype(np.intp), len(turns) - 2)
    quaternions, share = to_quaternions(turns), places - before
    angle = np.arccos(np.minimum(np.einsum("ij,ij->i", quaternions[:-1], quaternions[1:]), 1)).take(before) + 1e-12
    here, there = quaternions.T.take(before, axis=1), quaternions.T.take(before + 1, axis=1)
    mixed = here * np.sin((1 - share) * angle) + there * np.sin(share * angle)
    w, x, y, z = mixed * np.sqrt(2 / (mixed * mixed).sum(axis=0))
    rows = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    return np.array(rows).transpose(2, 0, 1)


def moved(points_mm: Floats, move: Floats) -> Floats:
    return points_mm @ move[:3, :3].T + move[:3, 3]


def rigid_move(pose: tuple[float, ...]) -> Floats:
    """(4, 4) from x, y, z, a, b, c."""
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = from_angles(np.array([pose[3:]]))[0], pose[:3]
    return move


def rigid_from_rows(rows: object) -> Floats:
    """(4, 4) from a file. Raises ValueError unless it only turns and shifts."""
    move = np.array(rows, float).reshape(4, 4)
    turn = move[:3, :3]
    sound = (abs(move) < 1e6).all() and np.allclose(turn @ turn.T, np.eye(3), atol=1e-6) and np.linalg.det(turn) > 0
    if not sound or move[3].tolist() != [0, 0, 0, 1]:
        raise ValueError("the transform is not a rigid move")
    return move
