"""Reading a user's text file, and an environment from one: a map, or an MDP."""

import re
from pathlib import Path

import webencodings

from rlcore.core.grid import MAX_SIDE, Grid
from rlcore.core.mdp import Mdp
from rlcore.envs.files.maps import parse_map
from rlcore.envs.files.mdp_csv import looks_like_mdp

MAX_MAP_BYTES, MAX_BYTES = 200_000, 400_000_000
LOADED: list[Grid | Mdp] = []  # the one that the app was started with, which its pages offer
_CODE_BLOCK = re.compile(r"(\s*)```[^\n]*(\n.*\n)```\s*", re.DOTALL)  # as copied from Markdown


def is_environment_file(name: str) -> bool:
    """By its suffix, whether it exists or not."""
    return Path(name).suffix.lower() in (".txt", ".map", ".csv", ".tsv")


def read_environment(path: Path) -> Grid | Mdp:
    if path.suffix.lower() == ".toml":
        raise ValueError(f"{path} is an experiment file, not a map or an MDP. Give it to `rlcore run` or rlcore.run.")
    _require_size(path.stat().st_size if path.is_file() else 0)
    return parse_environment(read_past(path, MAX_BYTES), path.name)


def read_past(path: Path, limit: int) -> bytes:
    """One byte more than the limit at most, which is enough to tell that a file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"The file {path} cannot be read: {error.strerror}.") from None


def decode_text(data: bytes, errors: str = "replace") -> str:
    """UTF-8, or UTF-16 with its byte-order mark, with any line ends. Each line keeps its number."""
    text, _ = webencodings.decode(data, "utf-8", errors)
    if "\0" in text:
        raise ValueError(
            "This is not a plain text file. Save it as text in UTF-8, or from a spreadsheet such as .xlsx as CSV."
        )
    if not text.strip():
        raise ValueError("The file is empty.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return fenced[1] + fenced[2] if (fenced := _CODE_BLOCK.fullmatch(text)) else text


def parse_environment(data: bytes, file: str = "") -> Grid | Mdp:
    """An MDP keeps the name of its `file`."""
    _require_size(len(data))
    text = decode_text(data)
    if looks_like_mdp(text[:MAX_MAP_BYTES]):
        from rlcore.envs.files.mdp_files import parse_mdp  # imported late, since it loads Arrow

        return parse_mdp(text, file)
    if len(data) > MAX_MAP_BYTES:
        raise ValueError(
            f"The file is over {MAX_MAP_BYTES // 1000} kB, and a map has at most {MAX_SIDE}×{MAX_SIDE} cells. "
            "If it is an MDP, begin it with the line: state,action,next state,probability,reward"
        )
    return parse_map(text)


def _require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"The file is over {MAX_BYTES // 10**6} MB, which is the limit.")
