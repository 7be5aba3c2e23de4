"""From the file to the path: however a sole was saved, it is glued alike."""

import numpy as np
import pytest
from formats import writers

from gluepath import Planner, ScannerSettings
from gluepath.cli.main import main
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import cloud_bytes
from gluepath.simulate.scene import simulate_scan


def test_every_kind_of_file_gives_the_path_of_a_clean_pcd(read):
    z_mm = simulate_scan(1, easy=True, pitch_mm=(0.75, 1.0)).height_map.z_mm
    counts = np.nan_to_num((z_mm - np.nanmin(z_mm) + 1) / 0.005).astype(np.uint16)
    z_mm = np.where(counts, counts * 0.005, np.nan)
    rows, columns = np.indices(z_mm.shape)
    grid = np.where(counts[..., None], np.dstack([columns * 0.75, rows, z_mm]), np.nan)
    shuffled = np.random.default_rng(0).permutation(grid.reshape(-1, 3))
    files = {
        "clean.pcd": cloud_bytes(Scan(grid), ".pcd"),
        "shuffled.csv": writers.european(writers.text(shuffled, ",")),
        "metres-and-zeros.npy": writers.npy(np.nan_to_num(shuffled / 1000)),
        "heights.png": writers.image(".png", counts),
        "keyence.csv": writers.text(np.nan_to_num(z_mm, nan=-999.9999), ",", ",\n"),
    }
    planner, settings = Planner(), ScannerSettings(0.75, 1.0, 0.005)
    clean, *others = (planner.plan(read(name, content, settings)).soles[0] for name, content in files.items())
    assert clean.status == "ok"
    for other in others:
        assert np.linalg.norm(other.bond_line[:, None] - clean.bond_line, axis=2).min(axis=1).max() < 0.5


@pytest.mark.parametrize("name", ["gocator-export.csv", "plate-in-metres.pcd"])
def test_real_scans_of_other_things_are_refused_with_pictures(public_data, tmp_path, name):
    outputs = [tmp_path / f"out{suffix}" for suffix in (".png", ".html", ".ply")]
    assert main(["run", str(public_data / "not-soles" / name), *(f"--output={path}" for path in outputs)]) == 4
    assert all(path.stat().st_size > 1000 for path in outputs)
