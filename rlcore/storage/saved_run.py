"""Saving a run to a file, and opening one within a memory limit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import psutil

from rlcore.analysis.titles import arm_titles
from rlcore.core.experiment import Change, Experiment
from rlcore.core.history import History
from rlcore.core.state_io import StateIO
from rlcore.envs.environment import Source
from rlcore.plugins.catalogue import own_code
from rlcore.storage.about import SCORING, About, Label, outcome
from rlcore.storage.archive import Archive, open_file, write
from rlcore.storage.documents import from_document, to_document
from rlcore.storage.run_state import State, capture, restore
from rlcore.training.lockstep import Lockstep
from rlcore.training.memory import bytes_to_build

# Arrays of unbounded length that are restored as Python objects or records, and so take far more memory.
_EXPANDING = ("/items.npy", "/x.npy", "/interruptions.npy", "/tree.npy")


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
    write(path, {"run": about.model_dump(mode="json"), "experiment": to_document(state.experiment)}, state.arrays)


class SavedRun:
    """An open file. `memory` is the most bytes that it may unpack to or ask for; by default, all that are free."""

    def __init__(self, file: IO[bytes], memory: int | None = None) -> None:
        self._archive, self._memory = Archive(file), memory
        self.about = About.read(self._archive.document("run"))

    def experiment(self, env: Source | None = None) -> Experiment:
        self._require_memory()
        document = self._archive.document("experiment")
        for arm in document["arms"] if isinstance(document.get("arms"), list) else ():
            if isinstance(arm, dict) and arm.get("device") in ("cuda", "mps") and not _has_device(arm["device"]):
                arm["device"] = "auto"
        return from_document(document, env)

    def restore(self, env: Source | None = None, watch: bool = False) -> Lockstep:
        experiment = self.experiment(env)
        self._require_memory(bytes_to_build(experiment))
        try:
            return restore(State(experiment, self._archive), watch)
        except MemoryError:
            raise ValueError("This run needs more memory than there is. Open it on a larger machine.") from None

    def changes_made(self, experiment: Experiment) -> tuple[Change, ...]:
        return experiment.changes[: StateIO(self._archive).number("changes_made", 0)]

    def history(self, arm: int, n_seeds: int) -> History:
        history, io = History(n_seeds, 1), StateIO(self._archive) / "arms" / arm / "history"
        if io.has("episodes"):  # a planner has none
            history.declare_state(io)
        return history

    def rescored(self) -> About:
        """Its `about`, with each arm's title and score worked out by the current definitions."""
        experiment, steps = self.experiment(), self.about.steps
        experiment = experiment.but(changes=self.changes_made(experiment))
        titles = arm_titles(experiment.settled().arms)
        arms = [
            outcome(title, self.history(at, len(experiment.seeds)), experiment, steps).but(has_notices=old.has_notices)
            for at, (title, old) in enumerate(zip(titles, self.about.arms, strict=True))
        ]
        return self.about.but(arms=arms, scoring=SCORING)

    def copy_to(self, path: Path, label: Label) -> None:
        self._require_memory()
        about = self.about.but(**dict(label)).model_dump(mode="json")
        write(path, {"run": about, "experiment": self._archive.document("experiment")}, self._archive)

    def _require_memory(self, needed: int = 0) -> None:
        limit = self._memory or psutil.virtual_memory().available
        unpacked = sum(size * (16 if name.endswith(_EXPANDING) else 1) for name, size in self._archive.sizes.items())
        if (size := max(needed, unpacked)) > limit:
            advice = ". Open it with rlcore.load." if self._memory else ", all that is free. Use a larger machine."
            raise ValueError(
                f"This run needs about {size / 1e9:,.1f} GB of memory, and the limit is {limit / 1e9:,.1f} GB{advice}"
            )


@contextmanager
def opened(path: Path) -> Iterator[SavedRun]:
    with open_file(path) as file:
        yield SavedRun(file)


def _has_device(name: str) -> bool:
    from rlcore.deep.nn.hardware import find_device

    return find_device("auto").type == name
