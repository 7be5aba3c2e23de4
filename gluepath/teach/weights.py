"""Networks to ONNX and back. Layers keep their names, so the file that runs is also the file to fine-tune."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from gluepath.errors import InputError
from gluepath.teach.fit import Lesson


def to_onnx(lesson: Lesson) -> bytes:
    inputs = lesson.blank_inputs()
    sizes = {name: {2: "rows", 3: "columns"} if name == "raster" else {2: "stations"} for name in inputs}
    with warnings.catch_warnings(action="ignore"):
        # The newer exporter needs a further package, and writes the source's paths into the file.
        torch.onnx.export(
            lesson.network.cpu().eval(),
            tuple(inputs.values()),
            content := io.BytesIO(),  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["answer"],
            dynamic_axes=sizes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return content.getvalue()


def load_weights(lesson: Lesson, file: Path) -> None:
    graph = onnx.load_model_from_string(file.read_bytes()).graph
    saved = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # Equal tensors are stored once.
    saved |= {node.output[0]: saved[node.input[0]] for node in graph.node if node.op_type == "Identity"}
    for name, tensor in lesson.network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in saved or saved[name].shape != tensor.shape:
            raise InputError(f"{file} cannot be fine-tuned: its layer {name} is missing or has another size")
        tensor.copy_(saved[name])
