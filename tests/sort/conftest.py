import json

import pytest

from gluepath.cli.main import main


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    # Hugging Face's cache would otherwise move with it, and the backbone be downloaded for every test.
    from huggingface_hub import constants

    monkeypatch.setenv("HF_HOME", constants.HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def gluepath(capsys):
    """Runs a command, and returns its exit status, its JSON if it printed any, and its messages."""

    def run(*words):
        status = main(list(map(str, words)))
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err

    return run


@pytest.fixture(scope="session")
def dinov2():
    from sort.things import shoe_photo

    from gluepath.errors import UsageError
    from gluepath.sort.features import DEFAULT_BACKBONE

    try:
        DEFAULT_BACKBONE.look(shoe_photo(0))
    except UsageError as error:
        pytest.skip(str(error))
    return DEFAULT_BACKBONE


@pytest.fixture
def quick_backbone(monkeypatch):
    """Colours in a 4 x 4 grid stand in for the network, where what is tested is the rest."""
    from sort.things import Thumbnails

    from gluepath.sort.features import BACKBONES, Backbone

    backbone = Backbone("dinov2-small", Thumbnails(), 48, slice(48), 0.02, 0.03)
    monkeypatch.setitem(BACKBONES, backbone.name, backbone)
    return backbone
