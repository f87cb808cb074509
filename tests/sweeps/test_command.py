"""`rlcore sweep`: its files, its journal, and the command that the page offers."""

import io
import re
import shlex
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.cli import main
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.plugins.catalogue import add_environment
from rlcore.storage.documents import from_document
from rlcore.storage.sharing import to_toml
from rlcore.sweeps import jobs
from rlcore.sweeps.composing import BASE_FILE, base_experiment, command_line
from rlcore.sweeps.jobs import Plan
from rlcore.sweeps.journal import Journal, fingerprint
from rlcore.sweeps.running import run_sweep, sweep
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import parse_varied
from tests.browser.driving import ROOT
from tests.sweeps.test_scores import small

COMMAND = "sweep sarsa,q-learning cliff --vary alpha=0.2,0.6 --seeds 5 --episodes 20"


def as_printed(sweep):
    return run_sweep(Plan(sweep)).table().to_csv(index=False, lineterminator="\n")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_it_writes_what_python_gives_and_leaves_nothing_else(folder, capsys):
    assert main(f"{COMMAND} --csv out.csv --by-seed".split()) == 0
    expected = sweep(["sarsa", "q-learning"], "cliff", vary={"alpha": [0.2, 0.6]}, seeds=5, episodes=20, by_seed=True)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected)
    assert [path.name for path in folder.iterdir()] == ["out.csv"]
    assert re.search(rf"alpha = 0.6 +{expected['score'][5:10].mean():.5g} ± [\d.]+ +highest", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--csv notes.txt", "exists already"),
        ("--journal notes.txt", "is not a journal"),
        ("--journal notes.txt --csv notes.txt --overwrite", "both the journal and the table"),
        ("--journal nowhere/journal", "cannot be written"),
    ],
)
def test_a_users_file_is_left_alone(options, message, capsys):
    Path("notes.txt").write_text("mine")
    assert main(f"{COMMAND} {options}".split()) == 2
    assert message in capsys.readouterr().err
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize("other", ["--score final", "--seeds 6", "--gamma 0.9", "--episodes 21", "--vary epsilon=0.1"])
def test_another_sweeps_journal_is_refused(other, capsys):
    assert main(f"{COMMAND} --journal kept".split()) == 0
    before = Path("kept").read_bytes()
    assert main(f"{COMMAND} --journal kept {other}".split()) == 2
    assert "belongs to another sweep" in capsys.readouterr().err
    assert Path("kept").read_bytes() == before


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    path = tmp_path_factory.mktemp("journal") / "journal"
    return run_sweep(Plan(small()), journal=path), path, path.read_bytes()


@settings(max_examples=25)
@given(st.floats(0, 1), st.binary(max_size=20))
def test_a_journal_cut_anywhere_resumes_to_the_same_table(finished, share, rubbish):
    results, path, whole = finished
    kept = whole[: round(share * len(whole))]
    intact = sum(line in whole.split(b"\n")[1:] for line in kept.split(b"\n"))
    path.write_bytes(torn := kept + (b"\n" + rubbish if intact else b""))
    shares = []
    assert run_sweep(results.plan, journal=path, progress=shares.append).sheet(True).equals(results.sheet(True))
    assert shares[0] == intact / len(results.plan.jobs)
    assert path.read_bytes().startswith(torn)
    with closing(Journal(path, results.plan)) as journal:
        assert journal.earlier == results.outcomes


@settings(max_examples=25)
@given(st.data())
def test_a_flipped_digit_in_a_journal_changes_no_result(finished, data):
    results, path, whole = finished
    at = data.draw(
        st.sampled_from([at for at in range(whole.index(b"\n"), len(whole)) if whole[at : at + 1].isdigit()])
    )
    path.write_bytes(whole[:at] + b"%d" % ((int(whole[at : at + 1]) + 1) % 10) + whole[at + 1 :])
    assert run_sweep(results.plan, journal=path).sheet(True).equals(results.sheet(True))


def test_an_altered_journal_is_reported_once(caplog):
    assert main(f"{COMMAND} --journal kept".split()) == 0
    Path("kept").write_text(Path("kept").read_text().replace('"scores":[-', '"scores":[-1', 1))
    assert main(f"{COMMAND} --journal kept".split()) == main(f"{COMMAND} --journal kept".split()) == 0
    assert caplog.messages == ["kept was altered or damaged. Jobs that fail their checksum are done again: 1."]


def test_a_journal_without_checksums_is_taken_up():
    *lines, _ = (ROOT / "tests/fixtures/journals/format-1.jsonl").read_bytes().splitlines()
    Path("kept").write_bytes(b"\n".join(lines))
    options = {"vary": {"alpha": [0.2, 0.6]}, "seeds": 2, "episodes": 20, "by_seed": True, "journal": "kept"}
    for share_done in (7 / 8, 1):
        shares = []
        table = sweep("sarsa,q-learning", "cliff", progress=shares.append, **options)
        assert shares[0] == share_done
        assert sorted(table["score"]) == [-295.8, -288, -274.35, -258.2, -201, -199.15, -186.35, -153.45]


def test_so_is_one_from_before_a_setting_was_added():
    Path("kept").write_bytes((ROOT / "tests/fixtures/journals/format-1-c51.jsonl").read_bytes())
    shares = []
    sweep("c51", "windy", vary={"gamma": [0.9, 1]}, seeds=1, steps=3000, journal="kept", progress=shares.append)
    assert shares[0] == 1


def test_a_spreadsheet_reads_the_greek_in_its_table():
    arms = '[[arms]]\nalgorithm = "sarsa"\nepsilon = 0.1\n[[arms]]\nalgorithm = "sarsa"\nepsilon = 0.2'
    Path("two.toml").write_text(f'world = "cliff"\nepisodes = 5\n{arms}')
    assert main(["sweep", "two.toml", "--vary", "alpha=0.2,0.6", "--csv", "out.csv"]) == 0
    assert re.match('\ufeffarm,.*\n"SARSA, ε = 0.1"', Path("out.csv").read_text(encoding="utf-8"))


def test_the_advice_after_a_failed_job_allows_for_the_table_just_written(monkeypatch, capsys):
    with monkeypatch.context() as broken:
        broken.setattr(jobs.Lockstep, "__init__", None)
        assert main(f"{COMMAND} --csv out.csv".split()) == 1
    assert "With --overwrite, the same command" in capsys.readouterr().err
    assert main(f"{COMMAND} --csv out.csv --overwrite".split()) == 0


def test_a_failed_job_is_reported_and_only_it_is_done_again(monkeypatch, capsys):
    build, begun = jobs.Lockstep.__init__, []

    def short_of_memory_once(lockstep, experiment):
        begun.append(experiment)
        if len(begun) == 3:
            raise MemoryError("no room")
        build(lockstep, experiment)

    monkeypatch.setattr(jobs.Lockstep, "__init__", short_of_memory_once)
    assert main(f"{COMMAND} --csv - --cores 1".split()) == 1
    printed = capsys.readouterr()
    assert "SARSA at alpha = 0.6: no score for 1 of 5 seeds. MemoryError: no room" in printed.err
    assert pd.read_csv(io.StringIO(printed.out))["seeds"].tolist() == [5, 4, 5, 5]
    assert main(f"{COMMAND} --csv -".split()) == 0
    assert begun[20:] == [begun[2]]
    assert capsys.readouterr().out == as_printed(small())


@pytest.mark.parametrize(
    ("document", "needs_file"),
    [
        ({"world": "maze", "arms": [{"algorithm": "sarsa", "initial_value": -2, "epsilon": 0.3}]}, False),
        ({"world": "FrozenLake-v1", "arms": [{"algorithm": "sarsa", "epsilon": 0.5, "epsilon_end": 0.1}]}, False),
        ({"world": "cliff", "arms": [{"algorithm": "sarsa", "gamma": 0.5}, {"algorithm": "sarsa"}]}, True),
        ({"world": "cliff", "arms": [{"algorithm": "sarsa"}], "grid": {"slip": 0.2}, "first_seed": 4}, True),
    ],
)
def test_the_offered_command_gives_the_same_table(document, needs_file, capsys):
    base = from_document(document | {"seeds": 2, "episodes": 40})
    offered = Sweep(base=base, varied=[parse_varied("alpha=0.1..1:log")], random=2, random_seed=5, score="final")
    words = shlex.split(command_line(offered))
    assert (BASE_FILE in words) == needs_file
    Path(BASE_FILE).write_text(to_toml(base))
    assert main([*words[1:], "--csv", "-"]) == 0
    assert capsys.readouterr().out == as_printed(offered)


def test_a_users_file_is_part_of_the_sweep(folder, request):
    (file := folder / "swept_river.py").write_text((ROOT / "examples/my_env.py").read_text())
    name = add_environment(file)
    request.addfinalizer(lambda: ENVIRONMENTS.pop(name))
    plan = Plan(Sweep(base=base_experiment("sarsa", name, ["alpha"], {}), varied=[parse_varied("alpha=0.5")]))
    assert f"--env {shlex.quote(str(file))}" in command_line(plan.sweep)
    before = fingerprint(plan)
    file.write_text(file.read_text().replace("0.4", "0.5"))
    assert fingerprint(plan) != before
