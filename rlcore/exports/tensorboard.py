"""Episodes as TensorBoard's event files: a folder for each algorithm, and in it one for each seed."""

import io
import time
import zipfile
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from rlcore.analysis.scores import episode_counts
from rlcore.exports.files import safe_name
from rlcore.exports.run_set import RunSet

MAX_POINTS = 50_000  # over all arms and seeds; past this, neighbouring episodes share a point
_TAGS = {"return": "episode/return", "length": "episode/length"}


def event_files(run_set: RunSet, seed: int | None) -> dict[str, bytes]:
    """The files' contents, by their paths inside a log folder."""
    files, n_seeds = {}, sum(len(each.run.seeds) if seed is None else 1 for each in run_set.members)
    for number, each in enumerate(run_set.members, 1):
        episodes = each.run.episodes.assign(count=episode_counts(each.run.episodes))
        if seed is not None:
            episodes = episodes[episodes["seed"] == each.run.seeds[each.position(seed)]]
        points = _thinned(episodes, max(MAX_POINTS // n_seeds, 1))
        for of_seed, own in groupby(points.itertuples(index=False, name=None), itemgetter(0)):
            files[f"{number}-{safe_name(each.name)}/seed-{of_seed}/events.out.tfevents.rlcore"] = _events(own)
    return files


def zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return file.getvalue()


def _thinned(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most so many rows for each seed: the seed, the step, and the mean of each tag."""
    steps = rows.groupby("seed")["step"]
    groups = [rows["seed"], steps.cumcount() // -(-steps.transform("size") // most)]
    totals = rows[list(_TAGS)].mul(rows["count"], axis=0).groupby(groups).sum()
    means = totals.div(rows["count"].groupby(groups).sum(), axis=0)
    return means.set_index(rows["step"].groupby(groups).last(), append=True).droplevel(1).reset_index()


def _events(points: Iterable[tuple[Any, ...]]) -> bytes:
    from tensorboard.compat.proto.event_pb2 import Event  # type: ignore[import-untyped]
    from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

    file, now = io.BytesIO(), time.time()
    writer = RecordWriter(file)
    writer.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
    for _, step, *means in points:
        values = [{"tag": tag, "simple_value": mean} for tag, mean in zip(_TAGS.values(), means, strict=True)]
        writer.write(Event(wall_time=now, step=step, summary={"value": values}).SerializeToString())
    return file.getvalue()
