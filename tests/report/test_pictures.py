from dataclasses import replace

import cv2
import numpy as np
import pytest
from report.results import TROUBLE, every_kind

from gluepath.report import cloud, page, picture
from gluepath.report.plan_view import plan_view
from gluepath.report.sections import OFFSETS_MM, sections
from gluepath.report.stages import stage_images
from gluepath.report.subject import BOND_LINE, NOZZLE, REFUSED, START, pass_colour, subjects
from gluepath.scan.heightmap import HeightMap

pytestmark = pytest.mark.filterwarnings("error")
RESULTS = every_kind()


def places(image, colour):
    """x, y of the pixels of a colour."""
    return np.argwhere((image == colour).all(axis=2))[:, ::-1]


def vertices(result):
    header, data = cloud.render(result).split(b"end_header\n", 1)
    found = np.frombuffer(data, [("xyz", "<f4", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(found)}\n".encode() in header
    return lambda colour: found["xyz"][(found["colour"] == colour).all(axis=1)]


def furthest_mm(points, others):
    return max(np.linalg.norm(others - point, axis=1).min() for point in points)


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_can_be_shown(kind):
    result = replace(RESULTS[kind], source="鞋底 \udcff\0.pcd", notes=("converted",))
    image = cv2.imdecode(np.frombuffer(picture.render(result), np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert bool(len(places(image, REFUSED))) == (not result.ok)
    assert bool(len(places(image, BOND_LINE))) == any(entry.sole for entry in result.soles)
    assert page.render(result).decode().count("<section><h2>") == len(result.soles)
    assert np.isfinite(vertices(result)(REFUSED)).all()


def test_the_plan_is_seen_from_above_with_the_heel_on_the_left():
    image = plan_view(subjects(RESULTS["ok"])[0], 1350)[:-64]
    line, start = places(image, BOND_LINE), places(image, START)
    assert np.ptp(line, axis=0) == pytest.approx([240 * 5, 90 * 5], abs=4)
    assert start[:, 0].max() < 130
    # Counter-clockwise from the left is downward on the page.
    assert start[:, 1].max() - line[:, 1].mean() > 2 * (line[:, 1].mean() - start[:, 1].min())


def test_the_ring_is_where_the_trouble_is():
    result = RESULTS["refused"]
    entry = replace(result.soles[0], trace=replace(result.soles[0].trace, line_mm=None))
    image = plan_view(subjects(replace(result, soles=(entry,)))[0], 1350)[:-64]
    middle = np.array(image.shape[1::-1]) / 2
    assert (places(image, REFUSED).mean(axis=0) - middle) / (5, -5) == pytest.approx(TROUBLE, abs=0.5)


def test_the_plan_does_not_depend_on_how_the_grid_is_stored():
    result = RESULTS["ok"]
    heights = result.height_map
    turned = HeightMap(heights.z_mm.T.copy(), heights.origin_mm, heights.steps_mm[::-1])
    first, second = (plan_view(subjects(replace(result, height_map=grid))[0], 800) for grid in (heights, turned))
    assert cv2.absdiff(first, second).mean() < 0.2


def test_sections_cut_the_wall_with_the_inside_on_the_right():
    cuts = sections(subjects(RESULTS["ok"])[0])
    assert len(cuts) == 40
    side = cuts[10]
    assert np.interp([-13, side["bond"][0], 20], OFFSETS_MM, side["z"]) == pytest.approx([600, 620, 612], abs=0.3)
    assert side["bond"][0] < 0 < side["nozzle"][0]


def test_stages_go_as_far_as_planning_did():
    counts = {kind: len(list(stage_images(subjects(RESULTS[kind])[0]))) for kind in RESULTS}
    assert (counts["two soles"], counts["empty belt"], counts["nothing known"]) == (6, 1, 0)


def test_the_cloud_holds_the_path_in_the_scans_frame():
    result = RESULTS["two soles"]
    coloured = vertices(result)
    assert np.allclose(coloured(BOND_LINE), result.soles[0].bond_line, atol=1e-3)
    for place, stroke in enumerate(result.soles[0].passes):
        assert furthest_mm(stroke.targets_mm, coloured(pass_colour(place))) < 1e-3
        assert furthest_mm(stroke.tips_mm[:1], coloured(START)) < 1e-3
        assert furthest_mm(stroke.tips_mm[1:], coloured(NOZZLE)) < 1e-3
        closing_mm = furthest_mm([stroke.targets_mm[[0, -1]].mean(axis=0)], coloured(pass_colour(place)))
        assert closing_mm < 0.2 or not stroke.closed
    assert furthest_mm([np.add(TROUBLE, (10, 120))], coloured(REFUSED)[:, :2]) < 1e-3


def test_open3d_reads_the_cloud(tmp_path):
    open3d = pytest.importorskip("open3d", exc_type=ImportError)
    (tmp_path / "path.ply").write_bytes(cloud.render(RESULTS["ok"]))
    read = open3d.io.read_point_cloud(str(tmp_path / "path.ply"))
    assert np.allclose(read.points[0], RESULTS["ok"].soles[0].bond_line[0], atol=1e-3)
    assert np.allclose(read.colors[0] * 255, BOND_LINE)
