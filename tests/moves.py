import numpy as np


def rigid_move(angle_deg=0.0, shift_mm=(0, 0, 0), mirror=False):
    """A move in plan, and its inverse, for (..., 3) points."""
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * (-1 if mirror else 1, 1, 1)
    return lambda points: (points @ turn + shift_mm).astype(np.float32), lambda points: (points - shift_mm) @ turn.T
