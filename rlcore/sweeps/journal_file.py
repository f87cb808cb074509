"""The file of a journal: a heading, then lines that are only ever appended."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 200_000_000


class JournalFile:
    def __init__(self, path: Path, kind: str, heading: bytes, accepts: Callable[[bytes], bool]) -> None:
        """A new file gets this heading. Any other is refused, and left as it is, unless its own is accepted."""
        try:
            self._file = path.open("a+b")
        except OSError as error:
            raise ValueError(f"The journal {path} cannot be written: {error.strerror}. Name another file.") from None
        size = self._file.tell()
        self._file.seek(0)
        self.heading = self._file.readline(MAX_BYTES)
        if heading.startswith(self.heading):  # it is empty, or its first line was cut short
            self._write(heading[len(self.heading) :])
            self.heading = heading
        with suppress(ValueError):
            if size <= MAX_BYTES and accepts(self.heading):
                return
        self.close()
        whose = f"belongs to another {kind}" if self.heading.startswith(b'{"rlcore ') else "is not a journal"
        reason = f"is over {MAX_BYTES // 10**6} MB" if size > MAX_BYTES else whose
        raise ValueError(f"{path} {reason}, and was left as it is. Name another file for this {kind}'s journal.")

    def lines(self) -> Iterator[bytes]:
        return iter(self._file)

    def append(self, line: bytes) -> None:
        self._write(b"\n" + line)  # on a new line, even after an incomplete one

    def close(self) -> None:
        self._file.close()

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
