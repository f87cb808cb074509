import sys
from pathlib import Path
from textwrap import dedent

import gymnasium as gym
import pytest

from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.plugins.baselines import BASELINES

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def catalogues_as_they_were(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = [(catalogue, dict(catalogue)) for catalogue in (ALGORITHMS, BASELINES, ENVIRONMENTS, gym.registry)]
    yield
    for catalogue, entries in before:
        catalogue.clear()
        catalogue.update(entries)


@pytest.fixture
def write(tmp_path):
    """Saves a file: some text, or an example with each of these (old, new) replacements made once."""

    def save(name, *edits, text=None):
        text = (EXAMPLES / name).read_text(encoding="utf-8") if text is None else dedent(text)
        for old, new in edits:
            assert old in text
            text = text.replace(old, new, 1)
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return str(path)

    return save


def line_of(path, words):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return f"{Path(path).name}, line {next(at for at, line in enumerate(lines, 1) if words in line)}"
