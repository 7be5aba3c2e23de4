import shutil
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from sort.things import OUTLINES, mask_of, save, save_scan, shoe_photo, sole_scan, stems

from gluepath.errors import InputError, RefusedError
from gluepath.sort.photo import read_photo
from gluepath.sort.silhouette import SAME_VIEW, silhouette, view_of


def kinds(groups):
    return sorted(sorted({Path(path).stem.split("-")[0] for path in group}) for group in groups)


@pytest.fixture
def feed(tmp_path):
    for view in OUTLINES:
        for style in range(5):
            save(tmp_path / "feed" / f"{view}-{style}.JPG", shoe_photo(style, view=view)[:, :: (-1) ** style])
    return tmp_path / "feed"


@pytest.mark.parametrize("options", [(), ("--groups", 3)])
def test_views_are_separated_whichever_way_the_shoe_faces(gluepath, feed, options):
    status, result, _ = gluepath("group", feed, "--json", *options)
    assert (status, kinds(result["groups"])) == (0, [["rear"], ["side"], ["top"]])


def test_like_picks_one_view(gluepath, feed, tmp_path):
    _, result, _ = gluepath("group", feed, "--json", "--like", save(tmp_path / "example.png", shoe_photo(77)))
    assert stems(result["groups"][0]) == [f"side-{style}" for style in range(5)]
    assert len(result["others"]) == 10


def test_bad_pictures_are_reported_and_the_rest_go_on(gluepath, feed, tmp_path):
    (feed / "cut.jpg").write_bytes((feed / "side-0.JPG").read_bytes()[:1500])
    (feed / "notes.txt").write_text("from the spring catalogue")
    (feed / "._side-0.JPG").write_bytes(b"\0\5")
    save(feed / "blank.png", np.full((90, 90, 3), 255, np.uint8))
    status, result, messages = gluepath("group", feed, "--json", "-o", tmp_path / "sheet.png")
    assert {Path(entry["item"]).name: entry["code"] for entry in result["set_aside"]} == {
        "blank.png": "no_silhouette",
        "cut.jpg": "unreadable",
    }
    assert (status, sum(map(len, result["groups"]))) == (3, 15)
    assert "cut.jpg" in messages
    assert read_photo(tmp_path / "sheet.png").std() > 10


def test_few_or_identical_pictures(gluepath, tmp_path):
    assert gluepath("group", tmp_path)[0] == 3
    for count in range(1, 4):
        save(tmp_path / f"{count}.png", shoe_photo(0))
        for options in ((), ("--groups", 5)):
            assert list(map(len, gluepath("group", tmp_path, "--json", *options)[1]["groups"])) == [count]


def test_the_sheet_never_replaces_a_picture(gluepath, feed):
    before = save(feed / "a.png", shoe_photo(0)).read_bytes()
    assert gluepath("group", feed, "-o", feed / "a.png")[0] == 2
    assert (feed / "a.png").read_bytes() == before


def saved_as(way, path):
    rgb, mask = shoe_photo(0), mask_of("side")
    if way == "cut out":
        return save(path / "a.png", np.dstack([np.full_like(rgb, 255), mask * np.uint8(255)]))
    if way == "turned by its EXIF":
        exif = PIL.Image.Exif()
        exif[0x0112] = 6
        return save(path / "a.jpg", np.rot90(rgb), exif=exif)
    if way == "cropped tight":
        return save(path / "a.webp", rgb[mask.any(axis=1).argmax() :, mask.any(axis=0)].copy(), quality=95)
    shadow = cv2.ellipse(np.zeros((200, 200)), (100, 142), (85, 12), 0, 0, 360, 110, -1)
    pixels = {
        "on black": shoe_photo(0, ground=0),
        "on a gradient": shoe_photo(0, ground=np.linspace(250, 200, 200)[:, None, None]),
        "with a shadow": shoe_photo(0, ground=255 - cv2.GaussianBlur(shadow, (0, 0), 6)[..., None]),
        "white": np.where(mask, 243, 255).astype(np.uint8),
        "large": cv2.resize(rgb, (1600, 1600)),
    }
    return save(path / "a.jpg", pixels[way], quality=90)


@pytest.mark.parametrize(
    "way",
    [
        "cut out",
        "turned by its EXIF",
        "cropped tight",
        "on black",
        "on a gradient",
        "with a shadow",
        "white",
        "large",
    ],
)
def test_the_silhouette_is_the_same_however_it_was_photographed(tmp_path, way):
    clean, other = (
        view_of(silhouette(read_photo(path)))
        for path in (save(tmp_path / "clean.png", shoe_photo(0)), saved_as(way, tmp_path))
    )
    assert np.linalg.norm(other - clean) < SAME_VIEW / 3


@pytest.mark.parametrize(
    "rgb",
    [
        np.hstack([shoe_photo(0), shoe_photo(1)]),
        shoe_photo(0)[100:130, 60:],
        shoe_photo(0, ground=np.random.default_rng(0).integers(0, 255, (20, 20, 1)).repeat(10, 0).repeat(10, 1)),
    ],
    ids=["two shoes", "a close-up", "a busy floor"],
)
def test_unclean_silhouettes_are_refused(tmp_path, rgb):
    with pytest.raises(RefusedError, match="no clean silhouette"):
        silhouette(read_photo(save(tmp_path / "a.png", rgb)))


def test_a_huge_picture_is_refused_before_it_is_unpacked(tmp_path):
    PIL.Image.new("1", (10_000, 9000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="at most 80,000,000"):
        read_photo(tmp_path / "a.png")


def test_scans_are_grouped_by_style(gluepath, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    for style in (4, 5, 6):
        for take, (length_mm, side) in enumerate([(250, "left"), (290, "right"), (220, "left")]):
            save_scan(scans / f"{style}-{take}.npy", style, length_mm, side, take)
    _, result, _ = gluepath("group", scans, "--json", "-o", tmp_path / "sheet.png")
    assert kinds(result["groups"]) == [["4"], ["5"], ["6"]]
    _, result, _ = gluepath("group", scans, "--json", "--like", scans / "4-1.npy")
    assert stems(result["groups"][0]) == ["4-0", "4-1", "4-2"]


def test_a_height_image_is_a_scan(gluepath, tmp_path):
    save(tmp_path / "a.png", np.nan_to_num((sole_scan(3).height_map.z_mm + 100) / 0.01).astype(np.uint16))
    assert gluepath("group", tmp_path)[0] == 2
    _, result, _ = gluepath("group", tmp_path, "--json", "--x-pitch", 0.8, "--y-pitch", 0.8, "--z-step", 0.01)
    assert kinds(result["groups"]) == [["a"]]


def test_public_side_views_get_a_group_of_their_own(gluepath, public_data, tmp_path):
    for options in ((), ("--groups", 5)):
        found = kinds(gluepath("group", public_data / "views", "--json", *options)[1]["groups"])
        assert [group for group in found if "side" in group] == [["side"]]
    example = shutil.copy(public_data / "views" / "side-3-1.jpg", tmp_path)
    chosen = gluepath("group", public_data / "views", "--json", "--like", example)[1]["groups"]
    assert (kinds(chosen), len(chosen[0])) == ([["side"]], 18)
