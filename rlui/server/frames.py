"""A snapshot as one binary message: a length, JSON, then the raw arrays that the JSON points to."""

import struct
from typing import Any

import numpy as np
from pydantic_core import to_json

from rlcore.analysis.returns import LOOPING_ARRIVALS
from rlcore.live.run_thread import Snapshot
from rlcore.training.scene import Part
from rlui.live.layouts import binned_actions, layout


def encode_frame(snapshot: Snapshot, sent: Snapshot | None) -> bytes:
    """Only the parts that differ from those already sent."""
    parts = {name: part for name, part in vars(snapshot).items() if part is not getattr(sent, name, None)}
    if scene := parts.get("scene"):
        env = "your environment" if callable(scene["env"]) else str(scene["env"])
        parts["scene"] = scene | {"env": env, "grid": None, "layout": layout(scene["env"], scene["grid"])}
    if curves := parts.get("curves"):
        parts["curves"] = curves = _with_loops(curves, snapshot)
        if sent and sent.curves and len(curves) == len(sent.curves):
            parts["curves"] = list(map(_new_points, curves, _with_loops(sent.curves, sent)))
    if previous_curves := parts.get("previous_curves"):
        parts["previous_curves"] = _with_loops(previous_curves, snapshot)
    if clips := parts.get("clips"):
        parts["clips"] = [clip and _with_action_names(clip, snapshot) for clip in clips]
    body = bytearray()

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        compact = value.dtype in (np.bool_, np.uint8)
        pointer = {"$array": "u8" if compact else "f32", "at": len(body), "length": value.size}
        with np.errstate(over="ignore"):
            body.extend(value.astype(np.uint8 if compact else "<f4").tobytes())
        body.extend(bytes(-len(body) % 4))  # typed arrays must start at a multiple of their size
        return pointer

    header = to_json(parts, fallback=store, inf_nan_mode="null")
    header += b" " * (-len(header) % 4)
    return struct.pack("<I", len(header)) + header + body


def _with_loops(arms: list[Part], snapshot: Snapshot) -> list[Part]:
    """Where most greedy episodes loop until they are cut off, the curve has a gap and the band `loops` is 1."""
    if not (snapshot.scene and snapshot.scene["greedy_median"]):
        return arms
    return [arm | {"bands": _mask_loops(**arm["bands"])} if "arrived" in arm["bands"] else arm for arm in arms]


def _mask_loops(arrived: np.ndarray, greedy_return: np.ndarray, **others: np.ndarray) -> dict[str, np.ndarray]:
    latest = np.maximum.accumulate(np.arange(arrived.shape[1]) * ~np.isnan(arrived[0]))  # measured point
    loops = arrived[0, latest] <= LOOPING_ARRIVALS
    return others | {"greedy_return": np.where(loops, np.nan, greedy_return), "loops": np.tile(loops, (3, 1))}


def _with_action_names(clip: Part, snapshot: Snapshot) -> Part:
    """Action values over a continuous action space are those of its discretised actions."""
    if "q" not in clip or not (scene := snapshot.scene) or "controls" not in layout(scene["env"], scene["grid"]):
        return clip
    return clip | {"binned": binned_actions(scene["env"], clip["q"].shape[-1])}


def _new_points(arm: Part, sent: Part) -> Part:
    """An arm's curves without the first points, which the browser has. So a long run's frames do not grow."""
    shared = min(len(arm["x"]), len(sent["x"]))
    if arm["bands"].keys() != sent["bands"].keys() or not shared:
        return arm
    now, before = (np.vstack([each["x"], *each["bands"].values()])[:, :shared] for each in (arm, sent))
    same = ((now == before) | (np.isnan(now) & np.isnan(before))).all(axis=0)
    kept = shared if same.all() else int(same.argmin())
    return arm | {"kept": kept, "x": arm["x"][kept:], "bands": {name: b[:, kept:] for name, b in arm["bands"].items()}}
