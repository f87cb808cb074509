"""A journal resumes under its command, with the settings that it was begun with, whatever becomes of the presets."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from rlcore.cli import main
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.settings import setting
from rlcore.envs.presets import ANY
from rlcore.sweeps.request import Request
from rlcore.sweeps.running import plan_of
from rlcore.sweeps.varying import parse_varied
from tests.browser.driving import ROOT

JOURNALS = ROOT / "tests/fixtures/journals"
NETWORKS = "sweep dqn,ppo CartPole-v1 --vary learning_rate=0.001,0.01 --seeds 1 --steps 600"
TABLES = "sweep sarsa cliff --vary alpha=0.2,0.6 --seeds 2 --by-seed"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def retune(monkeypatch, **values):
    """SARSA gets other presets, and a new setting."""

    class Later(ALGORITHMS["sarsa"].settings):
        kappa: float = setting(0.0, "Added", "A setting of a later release.")

    presets = (*ALGORITHMS["sarsa"].presets, {ANY: values})
    monkeypatch.setitem(ALGORITHMS, "sarsa", replace(ALGORITHMS["sarsa"], settings=Later, presets=presets))


@pytest.mark.parametrize("name", ["format-2-3faf63a", "format-2-e74bd9c", "format-3"])
def test_an_earlier_releases_journal_is_found_in_the_folder_and_read_whole(name):
    heading, *lines = map(json.loads, (text := (JOURNALS / f"{name}.jsonl").read_text()).splitlines())
    Path(f"rlcore-sweep-{heading['rlcore sweep'][:12]}.jsonl").write_text(text)
    assert main(f"{NETWORKS} --csv out.csv".split()) == 0
    scores = {number: outcome["scores"][0] for number, outcome, _ in lines}
    assert pd.read_csv("out.csv")["score"].tolist() == pytest.approx([scores[job] for job in (0, 2, 1, 3)])
    assert [path.name for path in Path().iterdir()] == ["out.csv"]


def test_it_goes_on_with_the_earlier_settings_and_says_so(caplog):
    request = Request("c51", "windy", ["gamma"], {}, seeds=1, steps=3000)
    plan, found = plan_of(request, {"varied": [parse_varied("gamma=0.9,1")]}, [JOURNALS / "format-1-c51.jsonl"])
    settings = plan.arms[0][0].settings
    assert found
    assert (settings.hidden, settings.atoms, settings.v_min, settings.fit_range) == ((128,), 51, -50, False)
    assert "goes on with its own settings: for c51, " in caplog.text
    assert "fit_range = False" in caplog.text


@pytest.mark.parametrize("other", ["--gamma 0.5", "--steps 601", "--score final"])
def test_another_command_does_not_take_it_up(other, capsys):
    Path("kept").write_bytes((JOURNALS / "format-2-e74bd9c.jsonl").read_bytes())
    assert main(f"{NETWORKS} --journal kept {other}".split()) == 2
    assert "belongs to another sweep" in capsys.readouterr().err


def test_a_new_journal_outlives_a_retuning_and_a_new_setting(monkeypatch, caplog):
    assert main(f"{TABLES} --journal kept --csv whole.csv".split()) == 0
    Path("rlcore-sweep-0123456789ab.jsonl").write_text("\n".join(Path("kept").read_text().splitlines()[:2]))
    retune(monkeypatch, epsilon=0.4, steps=500)
    assert main(f"{TABLES} --csv resumed.csv".split()) == 0
    assert Path("resumed.csv").read_text() == Path("whole.csv").read_text()
    assert caplog.messages[0].endswith("its own settings: 1,000 episodes; for sarsa, epsilon = 0.1.")
    assert main(f"{TABLES} --csv new.csv".split()) == 0
    assert Path("new.csv").read_text() != Path("whole.csv").read_text()


@pytest.mark.parametrize("begun_by", ["an earlier release", "this one"])
def test_a_value_for_a_setting_that_it_never_had_makes_another_sweep(begun_by, monkeypatch):
    command = "sweep sarsa,q-learning cliff --vary alpha=0.2,0.6 --seeds 2 --episodes 20 --journal kept"
    if begun_by == "an earlier release":
        Path("kept").write_bytes((JOURNALS / "format-1.jsonl").read_bytes())
    assert main(command.split()) == 0
    retune(monkeypatch)
    monkeypatch.setitem(
        ALGORITHMS, "q-learning", replace(ALGORITHMS["q-learning"], settings=ALGORITHMS["sarsa"].settings)
    )
    assert main(command.split()) == 0
    assert main(f"{command} --kappa 0.5".split()) == 2
