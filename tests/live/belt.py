"""Made-up streams whose true surface is known everywhere."""

import numpy as np

from gluepath.live.cutter import Cutter
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles

SETTINGS = ScannerSettings(mm_per_tick=0.01)
X_MM = np.arange(-150, 150, 0.5)


class Belt:
    """Oval dishes, 80 by 200 mm, at (x, y) or (x, y, yaw). They rise towards +x and +y, so no mirror goes unseen."""

    def __init__(self, *places, visible=True):
        self.places, self.visible = places, visible

    def z_mm(self, x_mm, y_mm):
        z_mm = 30 + 0.02 * x_mm + 0 * y_mm if self.visible else np.full(np.broadcast(x_mm, y_mm).shape, np.nan)
        for x, y, *yaw in self.places:
            local = (x_mm - x + 1j * (y_mm - y)) * np.exp(-1j * sum(yaw))
            radius = np.hypot(local.real / 40, local.imag / 100)
            z_mm = np.where(radius < 1, 48 + 8 * radius**4 + 0.05 * (x_mm - x) + 0.04 * (y_mm - y), z_mm)
        return z_mm

    def profiles(self, y_mm, x_mm=X_MM, first_tick=0, sign=1):
        z_mm, frames = self.z_mm(x_mm, y_mm[:, None]), np.arange(len(y_mm))
        ticks = (first_tick + sign * np.rint(y_mm / 0.01).astype(np.int64)) % 2**32
        return Profiles(x_mm.astype(np.float32), z_mm.astype(np.float32), frames, ticks, frames / 400)


def steady(stop_mm, start_mm=0):
    return np.arange(start_mm, stop_mm, 0.5)


def batches(profiles, size=37):
    return [profiles[start : start + size] for start in range(0, len(profiles), size)]


def cut(profiles, settings=SETTINGS, together=False):
    cutter = Cutter(settings, together)
    return [cutout for batch in batches(profiles) for cutout in cutter.add(batch)] + cutter.finish()


def error_mm(points_mm, belt):
    """How far seen points are from the surface, but for the 2 % that straddle an edge."""
    x_mm, y_mm, z_mm = points_mm[np.isfinite(points_mm[..., 2])].T
    return np.quantile(np.nan_to_num(np.abs(z_mm - belt.z_mm(x_mm, y_mm)), nan=99), 0.98)


def on_belt_mm(cutout, first_tick=0):
    """The cutout's points, moved by its encoder count to where they are on the belt."""
    return cutout.height_map.to_points() + np.array([0, (cutout.encoder_count - first_tick) % 2**32 * 0.01, 0])


def raised_mm2(cutout):
    return (cutout.height_map.z_mm > 38).sum() * cutout.height_map.pitch_mm.prod()


DISH_MM2 = np.pi * 40 * 100
