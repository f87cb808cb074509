"""The `rlcore` command."""

import argparse
import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import NoReturn

from rlcore.cli.own import add_own_options, load_options, load_positionals, with_implied

# The function that adds each command's options, and its help. Only the chosen one is imported, so `list` is quick.
_COMMANDS = {
    "list": ("listing:add_list", "list algorithms and environments, or one algorithm's settings"),
    "train": ("train:add_train", "train an algorithm in an environment"),
    "run": ("train:add_run", "train every algorithm in an experiment file"),
    "sweep": ("sweep:add_sweep", "score algorithms at many values of one or two hyperparameters"),
    "tune": ("tune:add_tune", "find a good algorithm and hyperparameters within a time limit"),
    "runs": ("saved:add_runs", "list the saved runs and checkpoints"),
    "continue": ("train:add_continue", "continue training a saved run, and save the result"),
    "delete": ("saved:add_delete", "delete saved runs"),
    "export": ("export:add_export", "write saved runs as a report, figure, table, GIF or policy"),
    "lessons": ("lessons:add_lessons", "rerun lessons on fresh seeds, and check their claims"),
    "check": ("check:add_check", "find the first update in which your learner differs from a built-in one"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    print_any_text()
    try:
        options = _parse(arguments)
        return options.command(options) or 0
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError) as error:
        print(f"rlcore: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def print_any_text() -> None:
    """Write UTF-8 to files and pipes. On Windows their default code page lacks letters such as γ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """A user's code is loaded first, because its settings become flags."""
    loaded, rest = load_options(arguments)
    chosen = next((word for word in rest if word in _COMMANDS), "")
    parser, command = _parser(chosen)
    if rest[:1] == [chosen]:
        rest = with_implied(rest, loaded)
    options, unrecognised = parser.parse_known_args(rest)
    if names := load_positionals(options):
        parser, command = _parser(chosen)
        options, unrecognised = parser.parse_known_args(rest)
        vars(options).update(names)
    if arguments is None and not (names or any(loaded)):
        # Skip garbage collection at exit, a fifth of a short command's time, unless a user's code may have files open.
        atexit.register(gc.freeze)
    if hasattr(options, "baselines"):
        options.baselines = list(dict.fromkeys(loaded.baselines.values()))
    elif loaded.baselines:
        raise ValueError(f"{command.prog} takes no --compare-with. The commands train, run, continue and export do.")
    if unrecognised:
        raise _unknown_argument(unrecognised[0], command)
    return options


def _unknown_argument(argument: str, command: argparse.ArgumentParser) -> ValueError:
    see_help = f"See `{command.prog} --help`."
    if not argument.startswith("-"):
        return ValueError(f"The argument {argument!r} was not expected. {see_help}")
    name = argument.partition("=")[0]
    known = {each: f"--{each}" for each in ["help", *re.findall(r"--([\w-]+)", command.format_usage())]}
    nearest = [repr(known[each]) for each in get_close_matches(name.lstrip("-").lower(), known)]
    suggestion = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
    return ValueError(f"There is no option called {name!r}.{suggestion} {see_help}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Without the usage text, which would list every hyperparameter."""
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _parser(chosen: str) -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    """The whole parser, and that of the chosen command, which alone has its options."""
    parser = _Parser(prog="rlcore", description="Train reinforcement learning agents.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (_, help) in _COMMANDS.items():
        commands.add_parser(name, help=help, description=help, allow_abbrev=False)
    if not chosen:
        return parser, parser
    command = commands.choices[chosen]
    try:
        resolve_name(f"{__name__}.{_COMMANDS[chosen][0]}")(command)
        add_own_options(command)
    except argparse.ArgumentError as error:
        raise ValueError(f"{error.argument_name} is taken: rename that setting of your algorithm.") from None
    return parser, command
