"""The file that lets a sweep resume: a first line that names the sweep, then a line of JSON for each finished job.

It is only ever appended to. A line that was cut short by a crash does not parse, and one that was altered fails its
checksum. Either way its job runs again.
"""

import json
import logging
import zlib
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rlcore.envs.user.scripts import Script, split_reference
from rlcore.plugins.catalogue import own_code
from rlcore.storage.documents import to_document
from rlcore.sweeps.jobs import Outcome, Plan

MAX_BYTES = 200_000_000
FORMAT = 2  # the lines of format 1 need no checksum
_SINCE_FORMAT_1 = ("fit_range",)  # settings that its fingerprints cannot cover
_ENTRY: TypeAdapter[Any] = TypeAdapter(tuple[int, Outcome] | tuple[int, Outcome, str], config={"allow_inf_nan": False})


def fingerprint(plan: Plan, without: tuple[str, ...] = ()) -> str:
    """A digest of all that decides a sweep's numbers."""
    sweep = plan.sweep
    references = [code.reference for code in own_code(sweep.base)]
    if callable(sweep.base.env) or "" in references:
        raise ValueError(
            "A journal cannot tell whether a function or a class has changed. Load it from a file instead."
        )
    sources = [Script.read(file[0]).source.hex() for file in map(split_reference, references) if file]
    jobs = [(job.point, job.arm, job.seeds.start) for job in plan.jobs]
    base = to_document(sweep.base)
    base["arms"] = [{name: value for name, value in arm.items() if name not in without} for arm in base["arms"]]
    decisive = [base, sweep.names, plan.points, sweep.score, jobs, sources]
    return sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()


class Journal:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.earlier: dict[int, Outcome] = {}
        self._fingerprints = {1: fingerprint(plan, _SINCE_FORMAT_1), FORMAT: fingerprint(plan)}
        try:
            self._file = path.open("a+b")
        except OSError as error:
            raise ValueError(f"The journal {path} cannot be written: {error.strerror}. Name another file.") from None
        size = self._file.tell()
        self._file.seek(0)
        start = self._file.read(len(self._heading(FORMAT)))
        is_first_format = self._heading(1).startswith(start) and not self._heading(FORMAT).startswith(start)
        heading = self._heading(1 if is_first_format else FORMAT)
        if not heading.startswith(start) or size > MAX_BYTES:
            self.close()
            whose = "belongs to another sweep" if start.startswith(b'{"rlcore sweep"') else "is not a journal"
            reason = f"is over {MAX_BYTES // 10**6} MB" if size > MAX_BYTES else whose
            raise ValueError(f"{path} {reason}, and was left as it is. Name another file for this sweep's journal.")
        altered = set()
        for line in self._file:
            try:
                number, outcome, *checksum = _ENTRY.validate_json(line)
            except ValidationError:
                continue
            if checksum == [self._checksum(number, outcome)] or (is_first_format and not checksum):
                self._recall(plan, number, outcome)
            else:
                altered.add(number)
        if count := len(altered - self.earlier.keys()):
            logging.getLogger(__name__).warning(
                "%s was altered or damaged. Jobs that fail their checksum are done again: %d.", path, count
            )
        self._write(heading[len(start) :])

    def add(self, number: int, outcome: Outcome) -> None:
        """A job that failed is left out, so that it is tried again."""
        if outcome.scores:
            entry = number, outcome, self._checksum(number, outcome)
            self._write(b"\n" + _ENTRY.dump_json(entry))  # on a new line, even after an incomplete one

    def close(self) -> None:
        self._file.close()

    def _heading(self, version: int) -> bytes:
        return json.dumps({"rlcore sweep": self._fingerprints[version], "format": version}).encode()

    def _checksum(self, number: int, outcome: Outcome) -> str:
        """It covers the sweep too, so that a line from another journal fails it."""
        content = json.dumps([self._fingerprints[1], number, outcome.scores, outcome.problem])
        return f"{zlib.crc32(content.encode()):08x}"

    def _recall(self, plan: Plan, number: int, outcome: Outcome) -> None:
        if 0 <= number < len(plan.jobs) and len(outcome.scores) == len(plan.sweep.base.seeds[plan.jobs[number].seeds]):
            self.earlier[number] = outcome

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
