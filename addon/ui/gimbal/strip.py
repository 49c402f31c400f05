"""The risk that the last scan found, as a strip along the foot of the timeline."""

from typing import Any

import numpy as np

from ...core.rotation import gimbal
from ..common import reports
from ..common.overlays import AMBER, BLUE, GREEN, RED, draw_bars
from .state import SCAN

# The lowest risk of each level, its colour and its height: taller is worse.
_LEVELS = (
    (0.0, GREEN, 0.2),
    (gimbal.risk(gimbal.CAUTION), AMBER, 0.6),
    (gimbal.risk(gimbal.DANGER), RED, 1.0),
)


def draw(context: Any) -> None:
    """Of the selected bones, or of all if none of them was scanned."""
    report = reports.last(SCAN, context.object)
    if report is None or not report.rotations:
        return
    selected = {bone.name for bone in context.selected_pose_bones or ()}
    surveys = [survey for survey in report.rotations if survey.bone in selected] or report.rotations
    risk = np.max([survey.risk for survey in surveys], axis=0)
    first, last = report.frames
    step = (last - first) / max(len(risk) - 1, 1)
    for lowest, colour, height in _LEVELS:
        edges = np.flatnonzero(np.diff(risk >= lowest, prepend=False, append=False))
        spans = np.clip(first + step * (edges - 0.5), first, last).reshape(-1, 2)
        draw_bars(spans.tolist(), colour, 0, height)
    shown = {survey.bone for survey in surveys}
    others = [f for f in report.findings if f.kind != "near lock" and f.bone in shown]
    draw_bars([finding.frames for finding in others], BLUE, 0, 0.4)
