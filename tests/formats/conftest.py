import pytest
from formats.writers import SETTINGS

from gluepath.scan.formats import read_scan


@pytest.fixture
def read(tmp_path):
    """Save bytes under a name, in a folder that is not ASCII, and read them as a scan."""
    folder = tmp_path / "Größe 鞋底"
    folder.mkdir()

    def save_and_read(name, content, settings=SETTINGS):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_scan(folder / name, settings)

    return save_and_read


@pytest.fixture(scope="session")
def open3d():
    return pytest.importorskip("open3d", reason="needs Open3D and its system libraries", exc_type=ImportError)
