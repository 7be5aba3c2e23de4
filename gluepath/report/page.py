"""The .html: one file that needs no network, with a 3D view, cross-sections, each stage's image and the timings."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np

from gluepath.arrays import Image
from gluepath.report import relief
from gluepath.report.plan_view import plan_view
from gluepath.report.sections import OFFSETS_MM, sections
from gluepath.report.stages import stage_images
from gluepath.report.subject import (
    BACKGROUND,
    FAINT,
    NOZZLE,
    REFUSED,
    RULE,
    START,
    TEXT,
    Subject,
    pass_colour,
    stroke_mm,
    subjects,
)
from gluepath.result import Result

_MESH_SIDE = 360
_MARGIN_MM = 8.0
_PLAN_WIDTH = 1360
_COLOURS = {
    "background": BACKGROUND,
    "rule": RULE,
    "text": TEXT,
    "faint": FAINT,
    "nozzle": NOZZLE,
    "start": START,
    "refused": REFUSED,
}


def render(result: Result) -> bytes:
    script = "\n".join(_asset(name) for name in ("surface.js", "view.js", "section.js", "page.js"))
    facts = {"Model": result.model, "Recipe": result.recipe, "Frame": f"{result.frame}, in millimetres"}
    page = Template(_asset("page.html")).substitute(
        source=escape(result.source),
        colours="".join(f"--{name}: rgb{colour};" for name, colour in _COLOURS.items()),
        style=_asset("page.css"),
        facts=" · ".join(f"{name}: {escape(value)}" for name, value in facts.items()),
        notes="".join(f"<p>Note: {escape(note)}</p>" for note in result.notes),
        soles="".join(map(_sole, subjects(result))),
        timings=_timings(result.timings_ms),
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("gluepath.report") / "assets" / name).read_text(encoding="utf-8")


def _sole(subject: Subject) -> str:
    status = subject.entry.status
    place = "".join(f"<p>The ring marks x {x:.1f}, y {y:.1f}.</p>" for x, y, _ in subject.trouble_mm)
    parts = [f'<h2>{subject.title} <span class="{status}">{status}</span></h2><p>{escape(subject.summary)}</p>{place}']
    if subject.surface:
        # With no "<" in it, no name in the data can end the element that holds it.
        scene = json.dumps(_scene(subject), default=_plain).replace("<", "\\u003c")
        parts.append(Template(_asset("viewer.html")).substitute(scene=scene))
    if len(subject.extent_mm):
        parts.append(_figure("From above", plan_view(subject, _PLAN_WIDTH)))
    parts.append(f'<div class="stages">{"".join(_figure(*stage) for stage in stage_images(subject))}</div>')
    return f"<section>{''.join(parts)}</section>"


def _scene(subject: Subject) -> dict[str, Any]:
    assert subject.surface
    centre_mm, axes, size_mm = relief.framed(subject.extent_mm, _MARGIN_MM, subject.heel_mm)
    mesh = relief.fitted(subject.surface, centre_mm, axes, size_mm, _MESH_SIDE)
    range_mm = relief.height_range_mm(mesh.z_mm)
    return {
        "centre": np.append(centre_mm, np.mean(range_mm)),
        "right": axes[0],
        "size": np.append(size_mm, range_mm[1] - range_mm[0]),
        "mesh": {
            "columns": mesh.z_mm.shape[1],
            "origin": mesh.origin_mm,
            "steps": mesh.steps_mm.tolist(),
            "z": _base64(mesh.z_mm.astype("<f4").tobytes()),
            "colours": _base64(relief.shaded(mesh, range_mm).tobytes()),
        },
        "line": {"name": subject.line_name, "colour": f"rgb{subject.line_colour}", "points": subject.line_mm},
        "passes": [
            {"colour": f"rgb{pass_colour(place)}", "route": stroke_mm(stroke), "tips": stroke.tips_mm}
            for place, stroke in enumerate(subject.entry.passes)
        ],
        "trouble": subject.trouble_mm,
        "offsets": OFFSETS_MM,
        "sections": sections(subject),
    }


def _plain(values: Image) -> Any:
    """An array as JSON can hold it: to a thousandth, with null for NaN."""
    return np.where(np.isfinite(values), values.astype(float).round(3).astype(object), np.array(None)).tolist()


def _figure(caption: str, image: Image) -> str:
    source = f"data:image/png;base64,{_base64(relief.png_bytes(image))}"
    return f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" src="{source}"></figure>'


def _timings(timings_ms: dict[str, float]) -> str:
    longest_ms = max([1e-9, *timings_ms.values()])
    return "".join(
        f"<tr><th>{escape(stage)}</th><td>{ms:.1f} ms</td>"
        f'<td><div style="width: {ms / longest_ms:.1%}"></div></td></tr>'
        for stage, ms in timings_ms.items()
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
