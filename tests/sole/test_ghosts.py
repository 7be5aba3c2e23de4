from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gluepath import loops, read_scan
from gluepath.cell.config import load_cell
from gluepath.cell.placement import in_robot_frame
from gluepath.sole.ghosts import without_ghosts


@pytest.mark.parametrize(("noise_mm", "radius_mm", "stays"), [(2.5, 6, False), (0.1, 6, True), (0.1, 2, True)])
def test_a_ragged_heap_by_the_wall_is_a_ghost_and_a_solid_one_is_not(ordinary, noise_mm, radius_mm, stays):
    sole = ordinary.sole
    rim_mm = sole.bond_line_mm[150]
    centre_mm = rim_mm[:2] - 11 * loops.outward_normals(sole.bond_line_mm)[150]
    heap = np.linalg.norm(sole.surface.to_points()[..., :2] - centre_mm, axis=2) < radius_mm
    z_mm = sole.surface.z_mm.copy()
    z_mm[heap] = rim_mm[2] + 14 + np.random.default_rng(0).normal(0, noise_mm, heap.sum())
    cleaned_mm = without_ghosts(replace(sole, surface=replace(sole.surface, z_mm=z_mm))).z_mm
    np.testing.assert_array_equal(cleaned_mm[~heap], z_mm[~heap])
    assert np.median(cleaned_mm[heap]) - rim_mm[2] == pytest.approx(14 if stays else 0, abs=1.5)


def test_the_reflection_at_the_real_heel_does_not_block_the_nozzle(planner, public_data):
    cell = load_cell(Path(__file__).parents[2] / "configs/demo-cell.yaml")
    result = in_robot_frame(planner.plan(read_scan(public_data / "soles/cup-sole.pcd")), cell)
    assert result.soles[0].program
