"""A model is a folder: `region.onnx`, `rim.onnx` and a manifest. This runs one, with ONNX Runtime alone."""

import json
import zlib
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).with_name("shipped")

_INPUTS = {"region": {"raster"}, "rim": {"sections", "course"}}


class ModelError(Exception):
    """The folder is not a model that this version can run."""


def manifest(name: str, training: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, "name": name, "training": training}, indent=2).encode() + b"\n"


class Model:
    """Safe to call from several threads. `threads` is how many cores one call may use."""

    def __init__(self, folder: Path, threads: int) -> None:
        try:
            about = json.loads((folder / MANIFEST).read_bytes())
            version, name = about["format"], about["name"]
            graphs = {network: (folder / f"{network}.onnx").read_bytes() for network in _INPUTS}
        except OSError as error:
            raise ModelError(
                f"{folder} is not a model folder: cannot read {error.filename}: {error.strerror}"
            ) from error
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / MANIFEST} is not a model's manifest") from error
        if version != FORMAT:
            raise ModelError(f"{folder} has model format {version}; this version of gluepath reads format {FORMAT}")
        self.name = f"{name}-{zlib.crc32(b''.join(graphs.values())):08x}"
        self._sessions = {network: _session(folder, network, graph, threads) for network, graph in graphs.items()}

    def region(self, raster: NDArray[Any]) -> NDArray[Any]:
        """(3, rows, columns) to (2, rows, columns): see `networks.RegionNetwork`."""
        answer: NDArray[Any] = self._sessions["region"].run(None, {"raster": raster[None]})[0]
        return answer[0, :]

    def rim(self, sections: NDArray[Any], course: NDArray[Any]) -> NDArray[Any]:
        """(4, S, 80) and (3, S) to (S, outputs): see `networks.RimNetwork`."""
        answer: NDArray[Any] = self._sessions["rim"].run(None, {"sections": sections[None], "course": course[None]})[0]
        return answer[0, :].T


def _session(folder: Path, network: str, graph: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Left spinning, idle workers would take a core from the stages between the networks.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{folder / network}.onnx is damaged or is not an ONNX file") from error
    if {given.name for given in session.get_inputs()} != _INPUTS[network]:
        raise ModelError(f"{folder / network}.onnx is not a gluepath {network} network")
    return session
