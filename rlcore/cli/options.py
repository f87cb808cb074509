"""Options and output that several commands share."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm.contrib.logging import tqdm_logging_redirect

from rlcore.core.algorithm import ALGORITHMS, find_algorithm
from rlcore.storage.archive import require_writable
from rlcore.storage.typed_values import flag, typed_values

if TYPE_CHECKING:
    import pandas as pd

_PREFIX = "setting."


def seeds(text: str) -> int | list[int]:
    return [int(seed) for seed in text.split(",") if seed.strip()] if "," in text else int(text)


def add_budget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seeds", type=seeds, default=1, help="a count, or a list such as 3,7 (write 3, for seed 3 alone)"
    )
    parser.add_argument("--episodes", type=int, help="the budget in episodes, per seed")
    parser.add_argument("--steps", type=int, help="the budget in steps, per seed (sweeps, for a planner)")


def add_settings(parser: argparse.ArgumentParser) -> None:
    """A flag for each setting of any algorithm."""
    group = parser.add_argument_group(
        "hyperparameters", "`rlcore list ALGORITHM` shows which apply. 'none' unsets one."
    )
    fields: dict[str, Any] = {}
    for algorithm in ALGORITHMS.values():
        fields |= {name: field for name, field in algorithm.settings.model_fields.items() if name not in fields}
    for name, field in fields.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "true"} if field.annotation is bool else {}
        help = str(field.description).replace("%", "%%")
        group.add_argument(flag(name), dest=_PREFIX + name, default=argparse.SUPPRESS, metavar="X", help=help, **switch)


def given_texts(options: argparse.Namespace) -> dict[str, str]:
    """The settings as they were typed."""
    return {name.removeprefix(_PREFIX): text for name, text in vars(options).items() if name.startswith(_PREFIX)}


def given_settings(options: argparse.Namespace, algorithm: str) -> dict[str, Any]:
    return typed_values(given_texts(options), find_algorithm(algorithm).settings)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist already")


def destination(name: str | None, source: str, overwrite: bool) -> Path | None:
    """The file for results, checked before any work is done. None for stdout, or for no file."""
    if name is None or name == "-":
        return None
    path = Path(name).expanduser()
    require_writable(path)
    if path.resolve() == Path(source).expanduser().resolve():
        raise ValueError(f"{path} is the input itself: name another file for the results.")
    require_unused(path, overwrite)
    return path


def require_unused(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise ValueError(f"{path} exists already. Name another file, or add --overwrite.")


def write_csv(table: "pd.DataFrame", path: Path | None, overwrite: bool) -> None:
    """Write atomically, in the form that spreadsheets read. Without a path, print it as plain text."""
    from rlcore.exports.files import write_file  # the exports load pandas, which only a table needs
    from rlcore.exports.tables import csv_bytes

    if path:
        require_unused(path, overwrite)  # one may have appeared during the work
        write_file(path, csv_bytes(table))
    else:
        print(table.to_csv(index=False, lineterminator="\n"), end="", flush=True)


@contextmanager
def progress_bar(label: str, quiet: bool) -> Iterator[Callable[[float], object]]:
    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm_logging_redirect(total=1.0, desc=label, bar_format=layout, leave=False, disable=quiet) as bar:
        yield lambda done: bar.update(done - bar.n)
