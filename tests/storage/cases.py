"""A small experiment for every algorithm, and shorthand for stopping and continuing one."""

import io
import json
import zipfile

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.storage import run_state, saved_run
from rlcore.storage.about import Label
from rlcore.storage.documents import from_document

SMALL = {
    "hidden": [6],
    "learning_starts": 20,
    "batch_size": 8,
    "train_every": 4,
    "gradient_steps": 1,
    "target_every": 10,
    "buffer_size": 100,
    "n_envs": 3,
    "rollout_steps": 5,
    "epochs": 2,
    "population": 3,
    "workers": 2,
    "atoms": 5,
    "tilings": 2,
    "max_wait": 40,
    "planning_steps": 2,
}
_ENVIRONMENTS = {"planning": "FrozenLake-v1", "prediction": "FrozenLake-v1", "control": "FrozenLake-v1"}
_ENVIRONMENTS |= {"continuous": "Pendulum-v1"}


def arm(algorithm, **settings):
    fields = ALGORITHMS[algorithm].settings.model_fields
    return {"algorithm": algorithm, **{name: value for name, value in SMALL.items() if name in fields}, **settings}


def small(algorithm, env=None, *, steps=260, seeds=(3, 7), changes=None, **settings):
    """By default, γ changes once before step 100 and once after it."""
    moves = [{"step": 9, "label": "γ", "arms": [{"gamma": 0.9}]}, {"step": 150, "arms": [{"gamma": 0.8}]}]
    env = env or _ENVIRONMENTS.get(ALGORITHMS[algorithm].family, "CartPole-v1")
    document = {"world": env, "seeds": list(seeds), "steps": steps, "arms": [arm(algorithm, **settings)]}
    return from_document(document | {"changes": moves if changes is None else changes})


def through_a_file(run, path, watch=False):
    saved_run.save(run, path, Label())
    with saved_run.opened(path) as saved:
        restored = saved.restore(run.experiment.env if callable(run.experiment.env) else None, watch)
    run_state.carry_on(restored)
    return restored


def to_the_end(run):
    while not run.finished:
        run.advance(1000)
    return run


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def edited(parts, document, **fields):
    return parts | {document: json.dumps(json.loads(parts[document]) | fields)}
