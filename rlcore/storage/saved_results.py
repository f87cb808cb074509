"""Reading a saved run without restoring its learners, which is quick and does not load Numba."""

from pathlib import Path
from typing import IO

import psutil

from rlcore.analysis.titles import arm_titles
from rlcore.core.experiment import Change, Experiment
from rlcore.core.history import History
from rlcore.core.state_io import StateIO
from rlcore.envs.environment import Source
from rlcore.storage.about import SCORING, About, Label, outcome
from rlcore.storage.archive import Archive, write
from rlcore.storage.documents import from_document
from rlcore.storage.stored_mdps import saved_mdp

# Arrays of unbounded length that are restored as Python objects or records, and so take far more memory.
_EXPANDING = ("/items.npy", "/x.npy", "/interruptions.npy", "/tree.npy")


class SavedResults:
    """An open file. `memory` is the most bytes that it may unpack to or ask for; by default, all that are free."""

    def __init__(self, file: IO[bytes], memory: int | None = None) -> None:
        self.archive, self._memory = Archive(file), memory
        self.about = About.read(self.archive.document("run"))

    def experiment(self, env: Source | None = None) -> Experiment:
        self._require_memory()
        document = self.archive.document("experiment")
        for arm in document["arms"] if isinstance(document.get("arms"), list) else ():
            if isinstance(arm, dict) and arm.get("device") in ("cuda", "mps") and not _has_device(arm["device"]):
                arm["device"] = "auto"
        return from_document(document, env or saved_mdp(self.archive, document))

    def changes_made(self, experiment: Experiment) -> tuple[Change, ...]:
        return experiment.changes[: StateIO(self.archive).number("changes_made", 0)]

    def history(self, arm: int, n_seeds: int) -> History:
        history, io = History(n_seeds, 1), StateIO(self.archive) / "arms" / arm / "history"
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
        write(path, {"run": about, "experiment": self.archive.document("experiment")}, self.archive)

    def _require_memory(self, needed: int = 0) -> None:
        limit = self._memory or psutil.virtual_memory().available
        unpacked = sum(size * (16 if name.endswith(_EXPANDING) else 1) for name, size in self.archive.sizes.items())
        if (size := max(needed, unpacked)) > limit:
            advice = ". Open it with rlcore.load." if self._memory else ", all that is free. Use a larger machine."
            raise ValueError(
                f"This run needs about {size / 1e9:,.1f} GB of memory, and the limit is {limit / 1e9:,.1f} GB{advice}"
            )


def _has_device(name: str) -> bool:
    from rlcore.deep.nn.hardware import find_device

    return find_device("auto").type == name
