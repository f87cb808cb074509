"""`rlcore runs` and `rlcore delete`: the saved runs."""

import argparse
from pathlib import Path

from rlcore.storage import store


def add_runs(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(command=_list)


def add_delete(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="from `rlcore runs`")
    parser.set_defaults(command=_delete)


def _list(options: argparse.Namespace) -> None:
    entries = store.entries()
    print(f"{len(entries) or 'No'} saved run{'s' * (len(entries) != 1)} in {store.folder()}")
    if not entries:
        print("Add --save to `rlcore train`, or press Save in the app.")
        return
    print(f"{'id':10}  {'saved':16}  {'done':>4}  {'score':>16}  name")
    for entry in entries:
        if about := entry.about:
            scores = " / ".join("-" if arm.score is None else f"{arm.score:.4g}" for arm in about.arms)
            line = f"{about.saved.astimezone():%Y-%m-%d %H:%M}  {int(100 * about.progress):3}%  {scores:>16}  "
            line += about.title + " (checkpoint)" * entry.automatic
        else:
            line = entry.problem
        print(printable(f"{entry.id:10}  {line}"))


def saved_path(name: str) -> Path:
    """The path of a saved run, given its file name or its id."""
    return Path(name) if Path(name).is_file() or Path(name).suffix else store.find(name).path


def _delete(options: argparse.Namespace) -> None:
    for entry in [store.find(id) for id in options.ids]:  # nothing is deleted unless all are found
        store.delete(entry)
        print(printable(f"deleted {entry.id}: {entry.title}"))


def printable(text: str) -> str:
    """Without control characters, so that a run's name cannot send escape codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
