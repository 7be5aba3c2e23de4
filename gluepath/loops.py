"""Closed curves, as rows of points. The first point is not repeated; counter-clockwise is as seen from +z."""

import numpy as np

from gluepath.arrays import Floats


def ahead(values: Floats, points: int = 1) -> Floats:
    """For each point, the value so many points further on. Several times as quick as `numpy.roll` on a short loop."""
    return np.concatenate([values[points:], values[:points]])


def arc_mm(loop: Floats) -> Floats:
    """(N + 1,) distance along the loop to each point, then back to the first."""
    steps = np.linalg.norm(ahead(loop) - loop, axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def interpolate(values: Floats, arc: Floats, at: Floats) -> Floats:
    """Per-point `values` (N, ...) read at the distances `at` along a loop whose `arc_mm` is `arc`."""
    place = np.interp(at % arc[-1], arc, np.arange(len(arc)))
    before = place.astype(np.intp)
    share = (place - before).reshape(-1, *[1] * (values.ndim - 1))
    between: Floats = values[before % len(values)] * (1 - share) + values[(before + 1) % len(values)] * share
    return between


def even_places(arc: Floats, step_mm: float) -> Floats:
    """Evenly spaced distances round the loop, at most `step_mm` apart."""
    return np.linspace(0, arc[-1], max(int(np.ceil(arc[-1] / step_mm)), 3), endpoint=False)


def resample(loop: Floats, step_mm: float) -> Floats:
    """The same loop with evenly spaced points, at most `step_mm` apart."""
    arc = arc_mm(loop)
    return interpolate(loop, arc, even_places(arc, step_mm))


def area_mm2(loop: Floats) -> float:
    """Plan-view area: positive when the loop runs counter-clockwise."""
    after = ahead(loop)
    return float(np.sum(loop[:, 0] * after[:, 1] - loop[:, 1] * after[:, 0]) / 2)


def counter_clockwise(loop: Floats) -> Floats:
    return loop if area_mm2(loop) > 0 else loop[::-1]


def tangents(values: Floats) -> Floats:
    """For each point, the change from the point before it to the one after. Not of unit length."""
    return ahead(values) - ahead(values, -1)


def outward_normals(loop: Floats) -> Floats:
    """(N, 2) unit plan-view normals of a counter-clockwise loop."""
    along = tangents(loop)[:, :2]
    normals: Floats = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(along[:, :1], along[:, 1:]), 1e-12)
    return normals


def smooth(values: Floats, sigma_points: float) -> Floats:
    """Gaussian smoothing of per-point `values` (N, ...) round the loop."""
    gain = np.exp(-2 * (np.pi * sigma_points * np.fft.rfftfreq(len(values))) ** 2)
    spectrum = np.fft.rfft(values, axis=0) * gain.reshape(-1, *[1] * (values.ndim - 1))
    return np.fft.irfft(spectrum, len(values), axis=0)
