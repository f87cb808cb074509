"""Saving a run to a file, and restoring one within a memory limit."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from rlcore.core.experiment import Experiment
from rlcore.envs.environment import Source
from rlcore.plugins.catalogue import own_code
from rlcore.storage import store
from rlcore.storage.about import About, Label
from rlcore.storage.archive import open_file, replacing, write
from rlcore.storage.documents import to_document
from rlcore.storage.run_state import State, capture, restore
from rlcore.storage.saved_results import SavedResults
from rlcore.storage.stored_mdps import mdp_arrays
from rlcore.training.lockstep import Lockstep
from rlcore.training.memory import bytes_to_build


def save(run: Lockstep, path: Path, label: Label, arms: Sequence[int] | None = None) -> None:
    """Write these arms of a run, or all of them. The app, the command line and `rlcore.save` all call this."""
    write_state(path, About.of(run, arms, **dict(label)), capture(run, arms))


def what_is_saved(experiment: Experiment) -> str:
    """What a saved run of this experiment can and cannot do, for whoever is about to save it."""
    code = own_code(experiment)
    promise = "It is saved as it is now, and can be continued from this step."
    if algorithms := " and ".join(each.title for each in code if each.option == "--algorithm"):
        promise = (
            f"Its episodes, curves and last policy are saved. To continue, {algorithms} must repeat its training from "
            "the start. That fails if it draws from np.random, random or unseeded torch in place of its rng."
        )
    needs = " and ".join(f"{each.option} {Path(each.reference).name or each.title}" for each in code)
    return f"{promise} Opening it needs {needs}." if needs else promise


def write_state(path: Path, about: About, state: State) -> None:
    documents = {"run": about.model_dump(mode="json"), "experiment": to_document(state.experiment)}
    write(path, documents, {**state.arrays, **mdp_arrays(state.experiment.env)})


class SavedRun(SavedResults):
    """An open file, from which the whole run can be restored."""

    def restore(self, env: Source | None = None, watch: bool = False) -> Lockstep:
        experiment = self.experiment(env)
        self._require_memory(bytes_to_build(experiment))
        try:
            return restore(State(experiment, self.archive), watch)
        except MemoryError:
            raise ValueError("This run needs more memory than there is. Open it on a larger machine.") from None


@contextmanager
def opened(path: Path) -> Iterator[SavedRun]:
    with open_file(path) as file:
        yield SavedRun(file)


def add_upload(file: IO[bytes], visitor: str = "") -> Path:
    """Add an uploaded run to the store, after checking that it can be restored."""
    if (size := file.seek(0, os.SEEK_END)) > store.MAX_UPLOAD_BYTES:
        raise ValueError(
            f"This file has {size / 1e6:,.0f} MB, and the limit is {store.MAX_UPLOAD_BYTES / 1e6:,.0f}. "
            f"Copy it into {store.folder()} instead."
        )
    SavedRun(file, store.MAX_UPLOAD_MEMORY).restore().close()
    file.seek(0)
    with store.adding(visitor) as path, replacing(path) as copy:
        shutil.copyfileobj(file, copy)
    return path
