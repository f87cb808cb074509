"""The `rl-playground` command."""

import argparse

from streamlit.web import cli

from rlui.locations import APP_ROOT


def main() -> None:
    parser = argparse.ArgumentParser(prog="rl-playground", description="Start RL Playground on this machine.")
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser window")
    options = parser.parse_args()
    flags = [f"--server.port={options.port}"] if options.port else []
    flags += ["--server.headless=true"] if options.no_browser else []
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="rl-playground")
