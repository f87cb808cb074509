"""The walk-throughs of docs/extending.md work, typed into a copy of the package."""

import shutil
import subprocess
import sys

import numpy as np

import rlcore
from tests.test_docs import ROOT, blocks

CHECKS = """
import shlex, sys
import numpy as np, pytest, rlcore, rlcore.cli
from rlcore.algorithms.presets import preset_settings
from rlcore.training.live_run import LiveRun

for command in sys.argv[1:]:
    assert rlcore.cli.main(shlex.split(command)[1:]) == 0

run = rlcore.train("q-sigma", "cliff", seeds=3, episodes=50, sigma=1.0)
np.save("sampled.npy", rlcore.load(run.save("run.rlrun")).q)
assert not np.array_equal(run.q, rlcore.train("q-sigma", "cliff", seeds=3, episodes=50).q)
windy = preset_settings("q-sigma", "windy")
assert (windy.sigma, windy.alpha) == (0.2, preset_settings("sarsa", "windy").alpha)

watched = LiveRun(run.experiment.but(arms=[run.experiment.arms[0].but(settings=run.settings.but(sigma=0.3))]))
watched.advance(1500)
update, q = watched.learners[0].last_update(), watched.learners[0].look()["q"]
assert update.lines[1].name == "Target" and not update.later
assert update.lines[-1].value == pytest.approx(q[update.experience[:2]])

assert rlcore.solve("gambler").v[3] == pytest.approx(0.4)
wins = rlcore.train("q-sigma", "gambler", seeds=9).evaluate(5000).mean(axis=1)
assert np.median(wins) == pytest.approx(0.4, abs=0.02)
"""


def test_the_walk_throughs_add_an_algorithm_and_an_environment_that_work(tmp_path):
    shutil.copytree(ROOT / "rlcore", tmp_path / "rlcore", ignore=shutil.ignore_patterns("__pycache__"))
    commands, edited = [], []
    for block in blocks(ROOT / "docs/extending.md"):
        if block.language == "sh":
            commands += block.text.splitlines()
        else:
            edited += [block.file] * (tmp_path / block.file).exists()
            type_in(block, tmp_path / block.file)
    assert edited == ["rlcore/algorithms/__init__.py", "rlcore/envs/catalogue.py"]
    subprocess.run([sys.executable, "-c", CHECKS, *commands], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "sampled.npy"), rlcore.train("sarsa", "cliff", seeds=3, episodes=50).q)


def type_in(block, path):
    text = block.text
    if block.language == "diff":
        lines, present = text.splitlines(keepends=True), path.read_text(encoding="utf-8")
        before, after = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        assert present.count(before) == 1, f"{block.file} no longer has {before!r}"
        text = present.replace(before, after)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
