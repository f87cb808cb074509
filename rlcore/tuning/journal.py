"""The file that lets a tuning resume: a first line that names it, then a line of JSON for each trial.

Each trial states all its settings, and the first line covers no preset. Nor does it cover the time limit, so a tuning
can be given more time.
"""

import json
import zlib
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter

from rlcore.core.model import Model
from rlcore.storage.documents import Document, to_document
from rlcore.sweeps.jobs import own_sources
from rlcore.sweeps.journal_file import JournalFile
from rlcore.sweeps.request import restated, stated
from rlcore.tuning.search import Search
from rlcore.tuning.trial import Trial, TrialOutcome

FORMAT = 1


class _Entry(Model):
    number: int
    settings: Document
    round: int
    repeats: int | None
    outcome: TrialOutcome
    ended: float


_LINE = TypeAdapter(tuple[_Entry, str])  # with a checksum


def fingerprint(search: Search) -> str:
    tuning, defaults = search.tuning, [space.default for space in search.spaces.values()]
    supplied = stated(defaults[0])
    task = {key: value for key, value in to_document(defaults[0]).items() if key not in supplied}
    task["grid"] = tuning.grid and tuning.grid.model_dump(mode="json", exclude_defaults=True)
    arms = [stated(each)["arms"][0] for each in defaults]
    fixed = {name: next(arm[name] for arm in arms if name in arm) for name in tuning.fixed}
    sources = sorted({source for each in defaults for source in own_sources(each)})
    decisive = [task, tuning.algorithms, fixed, tuning.budget and tuning.budget.in_words, tuning.seed, sources]
    return sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()


class TuningJournal:
    def __init__(self, path: Path, search: Search) -> None:
        """Its trials are added to the search. A damaged line is left out."""
        self._heading = json.dumps({"rlcore tuning": fingerprint(search), "format": FORMAT}).encode()
        self._file = JournalFile(path, "tuning", self._heading, lambda line: line.rstrip() == self._heading)
        default = next(iter(search.spaces.values())).default
        for line in self._file.lines():
            with suppress(ValueError):
                entry, checksum = _LINE.validate_json(line)
                if checksum == self._checksum(json.loads(line)[0]):
                    seeds = [search.tuning.trial_seed(entry.round)]
                    experiment = restated(default, entry.settings).but(seeds=seeds)
                    search.add(Trial(entry.number, experiment, entry.round, entry.repeats, entry.outcome, entry.ended))

    def add(self, trial: Trial) -> None:
        """A trial that failed is left out, so that it can be tried again."""
        if trial.outcome.state != "failed":
            fields = {name: getattr(trial, name) for name in _Entry.model_fields if name != "settings"}
            entry = _Entry.checked(settings=stated(trial.experiment), **fields).model_dump(mode="json")
            self._file.append(json.dumps([entry, self._checksum(entry)]).encode())

    def close(self) -> None:
        self._file.close()

    def _checksum(self, entry: Document) -> str:
        return f"{zlib.crc32(self._heading + json.dumps(entry).encode()):08x}"
