import base64
import json
import shutil

import cv2
import numpy as np
import pytest

from gluepath import InputError, Planner, Scan, loops
from gluepath.cli.main import main
from gluepath.scan.formats import cloud_bytes
from gluepath.simulate import mishaps
from gluepath.simulate.scene import simulate_scan
from gluepath.teach.dataset import read_folder
from gluepath.teach.grading import hausdorff_mm
from gluepath.teach.labels import read_backing


def write_scan(file, height_map):
    file.write_bytes(cloud_bytes(Scan(height_map.to_points()), ".pcd"))
    return str(file)


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content, ensure_ascii=False, indent=2), encoding="utf-8")


def redraw(file, change):
    edit(file, lambda label: label["shapes"][0].update(points=change(np.array(label["shapes"][0]["points"])).tolist()))


@pytest.fixture(scope="module")
def proposed(tmp_path_factory, ordinary):
    root = tmp_path_factory.mktemp("proposed")
    assert main(["label", write_scan(root / "sole.pcd", ordinary.height_map), "-o", str(root / "labels")]) == 0
    return root


@pytest.fixture
def labels(proposed, tmp_path):
    return shutil.copytree(proposed / "labels", tmp_path / "labels")


def test_a_label_has_labelmes_layout_and_the_scans_millimetres(labels, ordinary):
    content = json.loads((labels / "sole.json").read_text())
    assert list(content) == ["version", "flags", "shapes", "imagePath", "imageData", "imageHeight", "imageWidth"]
    assert set(content["shapes"][0]) == {"label", "points", "group_id", "description", "shape_type", "flags", "mask"}
    assert cv2.imread(str(labels / content["imagePath"])).shape[:2] == (content["imageHeight"], content["imageWidth"])
    assert hausdorff_mm(read_folder(labels)[0].line_mm, ordinary.sole.bond_line_mm[:, :2]) < 0.6


def test_a_label_survives_being_saved_again(labels):
    def as_labelme_saves(content):
        content.update(version="6.0.0", imagePath="..\\labels\\sole.png", description="größe 42")
        content["imageData"] = base64.b64encode((labels / "sole.png").read_bytes()).decode()
        line = content["shapes"][0]
        line.update(label="Bond Line", points=line["points"][::-1] + line["points"][-1:])
        content["shapes"].insert(0, {"label": "scratch", "points": [[1, 2]], "shape_type": "point"})

    before = read_folder(labels)[0].line_mm
    edit(labels / "sole.json", as_labelme_saves)
    assert hausdorff_mm(read_folder(labels)[0].line_mm, before) < 0.1


def test_a_label_is_never_overwritten(labels, proposed, tmp_path, capsys):
    redraw(labels / "sole.json", lambda points: points + 1)
    before = {file.name: file.read_bytes() for file in labels.iterdir()}
    assert main(["label", str(proposed / "sole.pcd"), "-o", str(labels)]) == 0
    namesake = write_scan(tmp_path / "sole.pcd", simulate_scan(4, easy=True).height_map)
    assert main(["label", namesake, "-o", str(labels)]) == 2
    assert "another scan" in capsys.readouterr().err
    assert {file.name: file.read_bytes() for file in labels.iterdir()} == before


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda file: redraw(file, lambda points: points[[30, *range(1, 30), 0, *range(31, len(points))]]), "crosses"),
        (lambda file: redraw(file, lambda points: points + 150), "misplaced"),
        (lambda file: redraw(file, lambda points: points[points[:, 0] < 800]), "all the way round"),
        (lambda file: redraw(file, lambda points: points[:2]), "points"),
        (lambda file: edit(file, lambda label: label["shapes"][0].update(shape_type="linestrip")), "not a closed"),
        (lambda file: edit(file, lambda label: label.update(shapes=[])), "needs one polygon"),
        (lambda file: edit(file, lambda label: label.update(imageWidth=640)), "resized"),
        (lambda file: file.write_text("{"), "not JSON"),
    ],
)
def test_a_bad_polygon_is_reported_by_name(labels, spoil, complaint):
    spoil(labels / "sole.json")
    with pytest.raises(InputError, match=rf"sole\.json.*{complaint}"):
        read_folder(labels)


def test_a_refused_sole_gets_a_label_that_counts_once_someone_has_looked(tmp_path, ordinary):
    scan = write_scan(tmp_path / "gap.pcd", mishaps.with_rim_hidden(ordinary, 0.3, 33))
    assert main(["label", scan, "-o", str(tmp_path / "labels")]) == 0
    with pytest.raises(InputError, match="no labels"):
        read_folder(tmp_path / "labels")
    edit(tmp_path / "labels/gap.json", lambda label: label["flags"].update(checked=True))
    assert [labelled.name for labelled in read_folder(tmp_path / "labels")] == ["gap"]


def test_evaluate_ranks_the_worst_first(tmp_path, capsys):
    assert main(["simulate", "-o", str(tmp_path / "scans"), "--count", "3", "--easy"]) == 0
    reports = []
    for method in (["-o", str(tmp_path / "overlays")], ["--contour-offset", "5"], ["--block-maximum"]):
        assert main(["evaluate", str(tmp_path / "scans"), "--json", *method]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    distances_mm = [scan["hausdorff_mm"] for scan in reports[0]["scans"]]
    assert distances_mm == sorted(distances_mm, reverse=True)
    assert reports[0]["accepted"]["path_mm"] < 0.9
    assert all(reports[0]["all"]["dice_percent"] > other["all"]["dice_percent"] > 85 for other in reports[1:])
    assert min((tmp_path / "overlays").iterdir()).name == f"rank-001-{reports[0]['scans'][0]['name']}.png"


def test_a_taught_glue_line_is_followed_without_a_further_inset(tmp_path):
    def wanted_mm(simulated):
        line_mm = simulated.sole.bond_line_mm[:, :2]
        from_heel_mm = np.linalg.norm(line_mm - line_mm[0], axis=1, keepdims=True)
        return line_mm - loops.outward_normals(line_mm) * (3 + 5 * from_heel_mm / from_heel_mm.max())

    folder, model = tmp_path / "labels", tmp_path / "ours"
    for seed in range(20, 24):
        simulated = simulate_scan(seed, easy=True)
        scan = write_scan(tmp_path / f"{seed}.pcd", simulated.height_map)
        assert main(["label", scan, "-o", str(folder), "--line", "glue"]) == 0
        to_mm = read_backing(folder / f"{seed}.scan.npz").pixel_to_mm
        pixels = (wanted_mm(simulated)[::4] - to_mm[2]) @ np.linalg.inv(to_mm[:2])
        redraw(folder / f"{seed}.json", lambda _, pixels=pixels: pixels)
    effort = ["--scans", "3", "--region-steps", "3", "--rim-steps", "3"]
    assert main(["train", str(folder), "-o", str(model), *effort]) == 0
    assert cv2.imread(str(model / "training.png")).std() > 10

    fresh = simulate_scan(3, easy=True)
    targets_mm = Planner(model).plan(fresh.scan).soles[0].passes[0].targets_mm
    assert hausdorff_mm(targets_mm[:, :2], wanted_mm(fresh)) < 1.2
    surface_mm = fresh.sole.surface.sample(targets_mm[:, :2])
    assert np.median(np.abs(targets_mm[:, 2] - surface_mm)) < 0.3
