"""A model is a folder: a manifest, `region.onnx` and as a rule `rim.onnx`. This runs one, with ONNX Runtime alone."""

import json
import math
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).with_name("shipped")
NETWORKS = {"default": ("region", "rim"), "paper": ("region",)}
LINES = ("bond", "glue")


class ModelError(Exception):
    """The folder is not a model that this version can run."""


@dataclass(frozen=True)
class Manifest:
    name: str
    preset: str  # a key of NETWORKS
    line: str  # one of LINES: what the labels were
    raster: dict[str, float]  # rows, columns, pixel_mm, channels
    rule_mm: list[float] = field(default_factory=list)  # how far inside the networks' line the labels ran
    training: dict[str, Any] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode() + b"\n"

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            fields = json.loads(_read(folder, MANIFEST))
            if (version := fields.pop("format")) != FORMAT:
                raise ModelError(f"{folder} has model format {version}; this version of gluepath reads format {FORMAT}")
            manifest = cls(**fields)
            sound = manifest.raster["channels"] and all(map(math.isfinite, manifest.rule_mm))
            if sound and manifest.preset in NETWORKS and manifest.line in LINES:
                return manifest
        except (ValueError, KeyError, TypeError):
            pass
        raise ModelError(f"{folder / MANIFEST} is not a model's manifest")


class Model:
    """Safe to call from several threads. `threads` is how many cores one call may use."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.manifest = Manifest.read(folder)
        inputs: dict[str, dict[str, float]] = {
            "region": {"raster": self.manifest.raster["channels"]},
            "rim": {"sections": 4, "course": 3},
        }
        self._sessions, checksum = {}, zlib.crc32(repr((self.manifest.line, self.manifest.rule_mm)).encode())
        for network in NETWORKS[self.manifest.preset]:
            graph = _read(folder, f"{network}.onnx")
            session = self._sessions[network] = _session(folder / f"{network}.onnx", graph, threads)
            if {given.name: given.shape[1:2] for given in session.get_inputs()} != {
                name: [channels] for name, channels in inputs[network].items()
            }:
                raise ModelError(f"{folder / network}.onnx is not a gluepath {network} network")
            checksum = zlib.crc32(graph, checksum)
        self.name = f"{self.manifest.name}-{checksum:08x}"

    def region(self, raster: NDArray[Any]) -> NDArray[Any]:
        """(channels, rows, columns) in and out: see `networks.RegionNetwork` and `networks.PaperNetwork`."""
        answer: NDArray[Any] = self._sessions["region"].run(None, {"raster": raster[None]})[0]
        return answer[0, :]

    def rim(self, sections: NDArray[Any], course: NDArray[Any]) -> NDArray[Any]:
        """(4, S, 80) and (3, S) to (S, outputs): see `networks.RimNetwork`."""
        answer: NDArray[Any] = self._sessions["rim"].run(None, {"sections": sections[None], "course": course[None]})[0]
        return answer[0, :].T


def _read(folder: Path, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise ModelError(f"{folder} is not a model folder: cannot read {name}: {error.strerror}") from error


def _session(file: Path, graph: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Left spinning, idle workers would take a core from the stages between the networks.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{file} is damaged or is not an ONNX file") from error
