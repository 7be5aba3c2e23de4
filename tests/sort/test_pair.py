import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from sklearn.datasets import load_sample_image
from sort.things import save, save_scan, shoe_photo, stems

from gluepath.cli import sorting
from gluepath.sort.features import BACKBONES, unit
from gluepath.sort.head import Matcher, read_matcher
from gluepath.sort.items import Aside, views_of
from gluepath.sort.photo import read_photo
from gluepath.sort.training import labelled_pairs
from gluepath.sort.triplets import fit_head, triplet_loss


def outcome(result):
    aside = {Path(entry["item"]).stem: entry["code"] for entry in result["set_aside"]}
    return sorted(map(stems, result["pairs"])), stems(result["singles"]), aside


def test_pairs_singles_and_what_is_set_aside(gluepath, quick_backbone, tmp_path):
    for name, style, take in [("a", 1, 0), ("b", 2, 0), ("c", 1, 1), ("d", 3, 0), ("e", 2, 1)]:
        save(tmp_path / f"{name}.png", shoe_photo(style, take))
    for name in ("belt1", "belt2"):
        save(tmp_path / f"{name}.png", np.full((99, 99, 3), 90, np.uint8))
    (tmp_path / "broken.jpg").write_text("<html>")
    status, result, _ = gluepath("pair", tmp_path, "--json")
    aside = {"belt1": "no_shoe", "belt2": "no_shoe", "broken": "unreadable"}
    assert (status, outcome(result)) == (3, ([["a", "c"], ["b", "e"]], ["d"], aside))

    calls = quick_backbone.look.calls
    assert gluepath("pair", tmp_path, "--json")[1] == result
    assert quick_backbone.look.calls == calls
    save(tmp_path / "c.png", shoe_photo(3, 1))
    assert outcome(gluepath("pair", tmp_path, "--json")[1])[:2] == ([["b", "e"], ["c", "d"]], ["a"])


def test_shoes_are_compared_on_the_views_that_they_share(gluepath, quick_backbone, tmp_path):
    shoes = {
        "a": {"vamp": 1, "heel": 2},
        "b": {"vamp": 1, "heel": 3},
        "c": {"Vamp": 1, "sole": 9, "heel": 2},
        "d": {"heel": 3},
        "e": {"sole": 3},
    }
    for shoe, views in shoes.items():
        for view, style in views.items():
            save(tmp_path / shoe / f"{shoe}_{view}.png", shoe_photo(style, ord(shoe)))
    assert outcome(gluepath("pair", tmp_path, "--json")[1]) == ([["a", "c"], ["b", "d"]], ["e"], {})


def test_unnamed_views_fill_the_free_places(tmp_path):
    for name in ("IMG_2", "IMG_1", "sole"):
        save(tmp_path / f"{name}.jpg", shoe_photo(0))
    assert {view: path.stem for view, path in views_of(tmp_path).items()} == {0: "IMG_1", 1: "sole", 2: "IMG_2"}


def test_scans_pair_a_left_with_its_right(gluepath, tmp_path):
    soles = {"a": (6, 250, "left"), "b": (6, 250, "right"), "c": (6, 254.2, "right"), "d": (4, 250, "left")}
    for take, (name, sole) in enumerate((soles | {"e": soles["d"]}).items()):
        save_scan(tmp_path / f"{name}.npy", *sole, take)
    assert outcome(gluepath("pair", tmp_path, "--json")[1]) == ([["a", "b"]], ["c", "d", "e"], {})


def test_a_sole_with_no_rim_is_paired_only_if_said_to_be_flat(gluepath, public_data, tmp_path):
    shutil.copy(public_data / "not-soles" / "tread-up-1.ply", tmp_path / "a.ply")
    assert outcome(gluepath("pair", tmp_path, "--json")[1])[:2] == ([], [])
    assert outcome(gluepath("pair", tmp_path, "--json", "--flat")[1]) == ([], ["a"], {})


def test_pairs_are_found_by_name_in_any_layout(tmp_path):
    names = ["1_left.jpg", "1_RIGHT.png", "2/L.jpg", "2/R.jpg", "3/left/vamp.jpg", "3/right/vamp.jpg"]
    for name in [*names, "4-left.jpg", "bright.jpg"]:
        save(tmp_path / name, shoe_photo(0))
    pairs = labelled_pairs(tmp_path, aside := Aside())
    found = [item.relative_to(tmp_path).as_posix() for pair in pairs for item in pair]
    assert found == [name.removesuffix("/vamp.jpg") for name in names]
    assert stems(aside.refusals) == ["4-left", "bright"]


def test_the_head_learns_what_to_overlook(quick_backbone):
    rng = np.random.default_rng(0)
    features = np.zeros((1, 400, 3, 48), np.float32)
    features[..., :24] = rng.normal(size=(200, 3, 24)).repeat(2, axis=0)
    features[..., 24:] = rng.normal(0, 2, (400, 3, 24))
    head = fit_head(features[:, :300], np.ones((300, 3), bool), quick_backbone, 0)
    embeddings = head.embed(features[0], [0, 1, 2])
    assert (embeddings.shape, np.linalg.norm(embeddings, axis=1)) == ((400, 64), pytest.approx(1, abs=1e-5))

    def share_found(matcher, views):
        apart = matcher.distances([{view: shoe[view] for view in views} for shoe in features[0, 300:]])
        return np.mean((apart + 9 * np.eye(100)).argmin(axis=1) == np.arange(100) ^ 1)

    for views in ([0, 1, 2], [2]):
        assert (
            share_found(Matcher(quick_backbone, 1, head), views) > share_found(Matcher(quick_backbone, 1), views) + 0.3
        )


def test_semi_hard_mining_passes_over_rivals_nearer_than_the_partner():
    turns = torch.tensor([0.0, 0.1, 1.0, 3.0])  # the pairs are 0 with 2, and 1 with 3
    embeddings = torch.stack([turns.cos(), turns.sin()], dim=1)
    apart = torch.cdist(embeddings, embeddings).numpy()
    hard = [apart[0, 2] - apart[0, 1], apart[1, 3] - apart[1, 0], apart[2, 0] - apart[2, 1], apart[3, 1] - apart[3, 2]]
    assert triplet_loss(embeddings, True).item() == pytest.approx(np.mean(hard) + 0.5, abs=1e-4)
    assert triplet_loss(embeddings, False).item() == pytest.approx((apart[3, 1] - apart[3, 0] + 0.5) / 4, abs=1e-4)


def test_a_model_is_trained_saved_and_used(gluepath, quick_backbone, tmp_path, monkeypatch):
    monkeypatch.setattr("gluepath.sort.triplets.STEPS", 10)
    model = tmp_path / "shoes.safetensors"
    for style in range(30):
        if style == 5:
            status, _, messages = gluepath("pair-train", tmp_path / "train", "-o", model)
            assert (status, "training needs 12" in messages) == (3, True)
        for take, side in enumerate(("left", "right")):
            save(tmp_path / "train" / f"{style}_{side}.png", shoe_photo(style, take))
    assert gluepath("pair-train", tmp_path / "train", "-o", model)[0] == 0
    for name, style in {"a": 50, "b": 51, "c": 50}.items():
        save(tmp_path / "new" / f"{name}.png", shoe_photo(style, ord(name)))
    save(tmp_path / "new" / "d" / "heel.png", shoe_photo(50))
    save(tmp_path / "new" / "e.png", 255 - np.eye(99, dtype=np.uint8) * 255 * (np.arange(99) < 20))
    _, result, _ = gluepath("pair", tmp_path / "new", "--model", model, "--json")
    assert outcome(result) == ([["a", "c"]], ["b"], {"d": "unknown_view", "e": "no_shoe"})

    assert read_matcher(model).head.last.shape == (128, 64)
    save_file(load_file(model), tmp_path / "newer", {"gluepath_pair_format": "2"})
    (tmp_path / "cut").write_bytes(model.read_bytes()[:900])
    for name, cause in {"newer": "reads format 1", "cut": "damaged", "missing": "cannot read"}.items():
        status, _, messages = gluepath("pair", tmp_path / "new", "--model", tmp_path / name)
        assert (status, cause in messages) == (3, True)


def test_help_names_the_backbones_that_there_are():
    assert tuple(BACKBONES) == sorting.BACKBONES


def test_public_photos_pair_by_shoe_and_colour_not_by_floor(gluepath, dinov2, public_data, tmp_path):
    for name in ("u001_1_left_w", "u001_1_right_w", "u001_2_left_w", "u001_3_left_w", "u003_1_left_m"):
        shutil.copy(public_data / "pairs" / "train" / f"{name}.jpg", tmp_path)
    hsv = cv2.cvtColor(read_photo(public_data / "pairs/train/u003_1_right_m.jpg")[..., :3], cv2.COLOR_RGB2HSV_FULL)
    save(tmp_path / "dyed.png", cv2.cvtColor(hsv + np.uint8([85, 0, 0]), cv2.COLOR_HSV2RGB_FULL))
    save(tmp_path / "floor.png", read_photo(tmp_path / "u001_1_left_w.jpg")[:70, :70])
    for name in ("flower1", "flower2"):
        save(tmp_path / f"{name}.png", load_sample_image("flower.jpg"))
    pairs, singles, aside = outcome(gluepath("pair", tmp_path, "--json")[1])
    assert (pairs, len(singles)) == ([["u001_1_left_w", "u001_1_right_w"]], 4)
    assert aside == dict.fromkeys(("floor", "flower1", "flower2"), "no_shoe")


def test_the_backbone_takes_pictures_of_any_proportions(dinov2):
    square, wide = (dinov2.look(rgb)[0] for rgb in (shoe_photo(0), shoe_photo(0)[30:170]))
    other = dinov2.look(shoe_photo(1, view="rear"))[0]
    assert square.shape == (dinov2.size,)
    assert square == pytest.approx(unit(square))
    assert np.linalg.norm(square - wide) < dinov2.threshold < np.linalg.norm(square - other)
