"""The `rl-playground` command."""

import argparse
import os
import socket
from pathlib import Path

import psutil
from streamlit.web import cli

from rlcore.cli import print_any_text
from rlcore.cli.own import add_baseline_option, add_own_options, load
from rlcore.core.mdp import Mdp
from rlcore.envs.files.reading import LOADED, is_environment_file, read_environment
from rlcore.lessons.course import read_folder
from rlcore.storage.store import VISITOR_BYTES
from rlui.lessons.course import FOLDER_VARIABLE
from rlui.live.mdp_layout import require_drawable
from rlui.locations import APP_ROOT
from rlui.server.visitors import CLASSROOM_VARIABLE, LOOPBACK

_EVERYWHERE = "0.0.0.0"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rl-playground", description="Start RL Playground on this machine.")
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="add the lessons in this folder to the course")
    add_own_options(parser)
    add_baseline_option(parser)
    others = parser.add_argument_group("serving others")
    others.add_argument("--host", default=LOOPBACK[0], help=f"{_EVERYWHERE} serves a classroom on every network")
    others.add_argument("--name", action="append", default=[], help="a further name or address that visitors use")
    others.add_argument("--classroom", action="store_true", help="keep visitors apart on loopback too, behind a proxy")
    return parser


def main() -> None:
    print_any_text()
    parser = make_parser()
    options = parser.parse_args()
    try:
        loaded = load(options)  # the server runs in this process, so its pages find them in the catalogues
        _read_files([name for name in loaded.envs if is_environment_file(name)])
        if options.lessons:
            read_folder(options.lessons)
            os.environ[FOLDER_VARIABLE] = str(options.lessons.resolve())
        flags = [f"--server.port={options.port}"] if options.port else []
        flags += ["--server.headless=true"] if options.no_browser else []
        if options.classroom or options.name or options.host not in LOOPBACK[:2]:
            flags += _open_classroom(options.host, options.name)
    except ValueError as error:
        parser.exit(2, f"rl-playground: {error}\n")
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="rl-playground")


def _read_files(names: list[str]) -> None:
    if len(names) > 1:
        raise ValueError("--env takes one map or MDP file. Upload any other in the sidebar.")
    for environment in map(read_environment, map(Path, names)):
        if isinstance(environment, Mdp):
            require_drawable(environment)
        LOADED.append(environment)


def _open_classroom(host: str, names: list[str]) -> list[str]:
    """Turn on classroom mode, and return Streamlit's flags for it."""
    found = [each for interface in psutil.net_if_addrs().values() for each in interface]
    addresses = [each.address for each in found if each.family == socket.AF_INET and each.address not in LOOPBACK]
    if host not in (_EVERYWHERE, *LOOPBACK[:2], *addresses):
        raise ValueError(
            f"--host {host} is no IPv4 address of this machine. Use {' or '.join([_EVERYWHERE, *addresses])}."
        )
    if invalid := [name for name in names if not name or {*":/* "} & {*name}]:
        raise ValueError(
            f"--name {invalid[0]!r} is not allowed: give a name or an IPv4 address, without http:// or a port."
        )
    os.environ[CLASSROOM_VARIABLE] = "1"
    reachable = [*names, *(addresses if host == _EVERYWHERE else [host])] or ["localhost"]
    machine = socket.gethostname().removesuffix(".local")
    print(f"Serving a classroom. Whoever can reach {' or '.join(reachable)} can use it, on the port below.", flush=True)
    return [
        f"--server.address={host}",
        f"--browser.serverAddress={'localhost' if host in LOOPBACK else reachable[0]}",  # or it would ask the internet
        f"--server.maxUploadSize={VISITOR_BYTES // 10**6}",
        *(f"--server.allowedHosts={name}" for name in (*LOOPBACK[:2], *reachable, machine, f"{machine}.local")),
    ]
