"""Soles with a known shape, quick enough to make by the hundred."""

from dataclasses import replace

import cv2
import numpy as np

from gluepath import loops
from gluepath.path.passes import plan_passes
from gluepath.path.recipe import DEFAULT_RECIPE, PassRecipe, Recipe
from gluepath.result import Result, SoleResult
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import WALL_INSETS_MM, Sole

BED_MM = 20.0


def cup(length=260.0, width=90.0, waist=0.3, bend=8.0, point=0.0, wall=10.0, slope_deg=70.0, spring=0.0):
    """A bed at BED_MM with a straight wall, along +y from y = 50. `point` sharpens the toe; `spring` lifts the ends."""
    turn = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    ahead = -np.cos(turn)
    across = np.sin(turn) * (1 - waist * np.exp(-((ahead / 0.3) ** 2))) * (1 + 0.1 * ahead)
    across *= np.minimum(1, abs(np.sin(turn)) + (ahead < 0)) ** point
    line = loops.resample(np.column_stack([across * width / 2 + bend * ahead**2, 50 + (ahead + 1) * length / 2]), 0.8)

    def lift(y):
        return spring * (2 * (y - 50) / length - 1) ** 2

    insets, slope = np.array(WALL_INSETS_MM), np.radians(slope_deg)
    down = np.minimum(insets * np.sin(slope), wall)
    xy = line[:, None] - loops.outward_normals(line)[:, None] * np.sqrt(insets**2 - down**2)[:, None]
    wall_mm = np.dstack([xy, BED_MM + wall - down + lift(xy[..., 1])])

    corner = np.floor(line.min(axis=0)) - 8
    size = (line.max(axis=0) - corner).astype(int) + 9
    inside = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [np.rint(line - corner).astype(np.int32)], 1)
    depth = np.maximum(cv2.distanceTransform(inside, cv2.DIST_L2, 5) - 1, 0)
    z = BED_MM + np.maximum(wall - depth * np.tan(slope), 0) + lift(corner[1] + np.arange(size[1]))[:, None]
    z[cv2.dilate(inside, np.ones((7, 7), np.uint8)) == 0] = np.nan
    return Sole(wall_mm, line, HeightMap(z.astype(np.float32), corner, np.eye(2)), "left", length)


def random_cup(rng):
    low, high = (130, 55, 0, -12, 0, 2, 20, 0), (340, 115, 0.35, 12, 0.3, 18, 89, 15)
    return moved_sole(cup(*rng.uniform(low, high)), turn_2d(rng.uniform(0, 360)), (0, 450))


def turn_2d(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def moved_points(points, matrix, shift):
    return np.concatenate([points[..., :2] @ matrix + shift, points[..., 2:]], axis=-1)


def moved_sole(sole, matrix, shift):
    wall = moved_points(sole.wall_mm, matrix, shift)
    if np.linalg.det(matrix) < 0:
        wall = np.roll(wall[::-1], 1, axis=0)
    surface = HeightMap(sole.surface.z_mm, sole.surface.origin_mm @ matrix + shift, sole.surface.steps_mm @ matrix)
    return replace(sole, wall_mm=wall, outline_mm=wall[:, 0, :2], surface=surface)


def with_block(sole, x, y, width, length, z):
    """The same sole with a rectangle of its surface set to the height `z`."""
    heights = sole.surface.z_mm.copy()
    column, row = np.rint(sole.surface.to_cells(np.array([x - width / 2, y - length / 2]))).astype(int)
    heights[row : row + length, column : column + width] = z
    return replace(sole, surface=replace(sole.surface, z_mm=heights))


def one_pass(**values):
    values.setdefault("tolerance_mm", None if "points" in values else 0.3)
    return Recipe(passes=(PassRecipe(**values),))


def planned(*soles, recipe=DEFAULT_RECIPE, source="scan.pcd", encoder_count=None):
    found = (SoleResult(sole, plan_passes(sole, recipe), encoder_count=encoder_count) for sole in soles)
    return Result(source, "model", recipe.name, tuple(found), {"plan": 1.0})
