"""The file that lets a sweep resume: a first line that describes the sweep, then a line of JSON for each finished job.

It is only ever appended to. A line that was cut short by a crash does not parse, and one that was altered fails its
checksum. Either way its job runs again.

The first line records the settings and the presets that they came from. So the same command finds its sweep again,
whatever has become of the presets since.
"""

import json
import logging
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from rlcore.core.experiment import Experiment
from rlcore.core.model import Model
from rlcore.storage.documents import Document, to_document
from rlcore.sweeps.earlier_journals import could_be_stated, earlier_digest, earlier_presets, earlier_splits
from rlcore.sweeps.jobs import Outcome, Plan, own_sources
from rlcore.sweeps.journal_file import MAX_BYTES, JournalFile
from rlcore.sweeps.request import Request, restated, stated
from rlcore.sweeps.sweep import Sweep

FORMAT = 3  # the lines of format 1 need no checksum
_ENTRY: TypeAdapter[Any] = TypeAdapter(tuple[int, Outcome] | tuple[int, Outcome, str], config={"allow_inf_nan": False})
_log = logging.getLogger(__name__)


class _Heading(Model):
    """Formats 1 and 2 have only the first two fields."""

    digest: str = Field(alias="rlcore sweep")
    format: Literal[1, 2, 3]
    settings: Document = Field({})  # and the budget
    presets: Document = Field({})
    seeds_per_job: list[Annotated[int, Field(ge=1)]] = Field([])

    def describes(self, plan: Plan) -> bool:
        base = plan.sweep.base
        if self.format < FORMAT:
            return self.digest == earlier_digest(plan, self.format) and could_be_stated(base, self.format)
        is_same_sweep = (self.digest, self.seeds_per_job) == (_digest(plan), plan.seeds_per_job)
        return is_same_sweep and restated(base, self.settings) == base


def fingerprint(plan: Plan) -> str:
    """A digest of all that decides a sweep's numbers."""
    return sha256(_new_heading(plan)).hexdigest()


def resumed_plan(path: Path, request: Request, sweep_of: Callable[[Experiment], Sweep]) -> Plan | None:
    """The plan of this journal, on the presets that it was begun with. None unless it is a journal of this request."""
    try:
        with path.open("rb") as file:
            heading = _Heading.model_validate_json(file.readline(MAX_BYTES))
    except (OSError, ValidationError):
        return None
    is_earlier = heading.format < FORMAT
    candidates: Iterable[Document | None] = earlier_presets(request.unrevised) if is_earlier else [heading.presets]
    for presets in [*candidates, None]:
        with suppress(ValueError):  # the request may not fit these presets
            sweep = sweep_of(request.experiment(presets))
            for split in earlier_splits(sweep) if is_earlier else [heading.seeds_per_job]:
                if heading.describes(plan := Plan(sweep, split)):
                    _report_earlier_presets(path, sweep.base, request)
                    return plan
    return None


class Journal:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.earlier: dict[int, Outcome] = {}
        self._file = JournalFile(path, "sweep", _new_heading(plan), lambda line: _describes(line, plan))
        first = self._file.heading
        version = json.loads(first)["format"]
        self._identity = sha256(first.rstrip()).hexdigest() if version == FORMAT else earlier_digest(plan, 1)
        altered = set()
        for line in self._file.lines():
            try:
                number, outcome, *checksum = _ENTRY.validate_json(line)
            except ValidationError:
                continue
            if checksum == [self._checksum(number, outcome)] or (version == 1 and not checksum):
                self._recall(plan, number, outcome)
            else:
                altered.add(number)
        if count := len(altered - self.earlier.keys()):
            _log.warning("%s was altered or damaged. Jobs that fail their checksum are done again: %d.", path, count)

    def add(self, number: int, outcome: Outcome) -> None:
        """A job that failed is left out, so that it is tried again."""
        if outcome.scores:
            entry = number, outcome, self._checksum(number, outcome)
            self._file.append(_ENTRY.dump_json(entry))

    def close(self) -> None:
        self._file.close()

    def _checksum(self, number: int, outcome: Outcome) -> str:
        """It covers the sweep too, so that a line from another journal fails it."""
        content = json.dumps([self._identity, number, outcome.scores, outcome.problem])
        return f"{zlib.crc32(content.encode()):08x}"

    def _recall(self, plan: Plan, number: int, outcome: Outcome) -> None:
        if 0 <= number < len(plan.jobs) and len(outcome.scores) == len(plan.sweep.base.seeds[plan.jobs[number].seeds]):
            self.earlier[number] = outcome


def _digest(plan: Plan) -> str:
    """Of all that presets have no part in."""
    sweep, base = plan.sweep, plan.sweep.base
    supplied = stated(base)
    task = {key: value for key, value in to_document(base).items() if key not in supplied}
    task["grid"] = base.grid and base.grid.model_dump(mode="json", exclude_defaults=True)
    decisive = [task, sweep.names, plan.points, sweep.score, own_sources(base)]
    return sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()


def _new_heading(plan: Plan) -> bytes:
    base = plan.sweep.base
    presets = restated(base, {"arms": [{"algorithm": arm.algorithm} for arm in base.arms]})
    described = {"settings": stated(base), "presets": stated(presets), "seeds_per_job": plan.seeds_per_job}
    return json.dumps({"rlcore sweep": _digest(plan), "format": FORMAT, **described}).encode()


def _describes(line: bytes, plan: Plan) -> bool:
    return _Heading.model_validate_json(line).describes(plan)


def _report_earlier_presets(path: Path, base: Experiment, request: Request) -> None:
    try:
        today = request.experiment()
    except ValueError:  # the given settings fit only the earlier presets
        today = request.unrevised
    kept = [base.budget.in_words] * (base.budget != today.budget)
    for then, now in zip(stated(base)["arms"], stated(today)["arms"], strict=True):
        if moved := [f"{name} = {value}" for name, value in then.items() if value != now[name]]:
            kept.append(f"for {then['algorithm']}, {', '.join(moved)}")
    if kept:
        _log.warning(
            "%s was begun before the presets changed, so it goes on with its own settings: %s.", path, "; ".join(kept)
        )
