import io
import os
import subprocess
import sys

import pandas as pd
import pytest

import rlcore
from rlcore.cli import main
from rlcore.lessons.course import COURSE_FOLDER


def test_train_writes_the_numbers_that_python_gives(tmp_path, capsys):
    path = tmp_path / "episodes.csv"
    assert (
        main(["train", "sarsa", "cliff", "--seeds", "3,7", "--episodes", "40", "--alpha", "0.5", "--csv", str(path)])
        == 0
    )
    assert pd.read_csv(path).equals(rlcore.train("sarsa", "cliff", seeds=[3, 7], episodes=40, alpha=0.5).episodes)
    printed = capsys.readouterr()
    assert "sarsa on cliff, 2 seeds" in printed.out
    assert "% |" in printed.err


def test_standard_output_holds_only_the_csv(capsys):
    assert main(["train", "value-iteration", "cliff", "--csv", "-"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["value"][36] == -13


def test_list_names_everything(capsys):
    assert main(["list"]) == main(["list", "sarsa-lambda"]) == 0
    words = capsys.readouterr().out.split()
    assert {*rlcore.algorithms(), *rlcore.environments(), "--lam"} <= set(words)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train sarsa cliff --alhpa 1", "Did you mean '--alpha'"),
        ("train sarsa cliff --zzz=1", "There is no option called '--zzz'. See `rlcore train --help`.\n"),
        ("train sarsa cliff windy", "'windy' was not expected"),
        ("train sarsa cliff --alpha fast", "alpha = 'fast'"),
        ("train sarsa cliff --lam 0.5", "no setting of this algorithm called 'lam'"),
        ("train sarsa experiment.toml", "Give it to `rlcore run`"),
        ("train sarsa cliff --csv nowhere/out.csv", "cannot be written"),
        ("list sarsaa", "Did you mean 'sarsa'"),
        ("lessons 04-clif", "Did you mean '04-cliff'"),
        ("lessons --seeds 1", "an interval needs 2"),
        ("lessons --folder nowhere", "nowhere is not a folder"),
    ],
)
def test_mistakes_get_a_message(arguments, message, capsys):
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_a_failed_run_leaves_an_existing_file_alone(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("earlier results")
    assert main(["train", "value-iteration", "jump-grid", "--gamma", "1", "--csv", str(path), "--overwrite"]) == 2
    assert path.read_text() == "earlier results"


def test_a_saved_run_is_replaced_only_when_asked(tmp_path, capsys):
    (path := tmp_path / "kept.rlrun").write_bytes(b"earlier results")
    command = ["train", "sarsa", "cliff", "--episodes", "3", "--save", str(path)]
    assert main(command) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_bytes() == b"earlier results"
    assert main([*command, "--overwrite"]) == 0
    assert path.read_bytes() != b"earlier results"


@pytest.mark.parametrize(
    "command", ["train sarsa cliff --episodes 3", "run one.toml", "continue first.rlrun --episodes 1"]
)
@pytest.mark.parametrize("target", ["keep.rlrun", "~/keep.rlrun"])
def test_a_table_replaces_a_file_only_when_asked(command, target, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "one.toml").write_text('world = "cliff"\nepisodes = 3\narms = [{algorithm = "sarsa"}]')
    before = rlcore.train("sarsa", "cliff", episodes=2).save("first.rlrun").read_bytes()
    (kept := tmp_path / "keep.rlrun").write_bytes(before)
    assert main([*command.split(), "--csv", target]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert kept.read_bytes() == before
    assert main([*command.split(), "--csv", target, "--overwrite"]) == 0
    assert kept.read_text().startswith("seed,episode")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save locked.rlrun --overwrite", "read-only"),
        ("--csv locked.rlrun --overwrite", "read-only"),
        ("--save locked.rlrun/inside.rlrun", "cannot be written"),
        (f"--save {'x' * 300}.rlrun", "cannot be written"),
        (f"--csv {os.devnull} --overwrite", "a folder or a device"),
        pytest.param(
            "--save /proc/run.rlrun",
            "cannot be written",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="/proc"),
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_target_that_cannot_be_written_is_found_before_training(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rlcore.cli.train.started", lambda *_, **__: pytest.fail("It began to train."))
    (tmp_path / "locked.rlrun").touch(0o444)
    assert main(f"train sarsa cliff {options}".split()) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["locked.rlrun"]


def test_a_planners_table_names_the_states_of_an_mdp(tmp_path, capsys):
    rows = [
        f"{has},{stake},{after},{probability},{int(after == 8)}"
        for has in range(1, 8)
        for stake in range(1, min(has, 8 - has) + 1)
        for after, probability in ((has + stake, 0.4), (has - stake, 0.6))
    ]
    (path := tmp_path / "gambler.csv").write_text("\n".join(rows))
    assert main(["train", "value-iteration", str(path), "--gamma", "1", "--csv", "-"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table["state"].tolist() == list(range(9))
    assert table["value"].tolist() == pytest.approx([0, 0.064, 0.16, 0.256, 0.4, 0.496, 0.64, 0.784, 0])


def test_output_that_goes_to_a_file_has_every_letter(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252", write_through=True))
    assert main(["list"]) == 0
    assert rlcore.environments()["three-routes"].endswith("(−1).")
    assert rlcore.environments()["three-routes"] in file.getvalue().decode()


def test_a_planner_beside_a_learner_leaves_whole_numbers_whole(tmp_path, capsys):
    arms = '[[arms]]\nalgorithm = "sarsa"\n[[arms]]\nalgorithm = "value-iteration"'
    (path := tmp_path / "both.toml").write_text(f'world = "cliff"\nepisodes = 3\n{arms}')
    assert main(["run", str(path), "--csv", "-", "--quiet"]) == 0
    rows = capsys.readouterr().out.splitlines()
    assert rows[1].startswith("1,0,0,")
    assert "2,,,,,,36,-13.0" in rows


def test_the_map_is_never_overwritten_by_its_results(tmp_path):
    path = tmp_path / "map.csv"
    path.write_text("S,.,G")
    assert main(["train", "sarsa", str(path), "--csv", str(path), "--overwrite"]) == 2
    assert path.read_text() == "S,.,G"


def test_lessons_run_on_fresh_seeds_and_say_how_to_repeat_that(capsys, monkeypatch):
    monkeypatch.setattr("rlcore.cli.lessons.fresh_seed", lambda: 12_345)

    def report(*options):
        assert main(["lessons", "cliff", "--quiet", *options]) == 0
        return [line for line in capsys.readouterr().out.splitlines() if "seeds," not in line]  # but for the timing

    fresh = report()
    assert fresh[-1].startswith("2 of 2 claims hold")
    assert report("--first-seed", fresh[-1].split()[-1]) == fresh != report("--first-seed", "0")


def test_a_lesson_that_cannot_run_does_not_stop_the_others(tmp_path, capsys):
    cliff = (COURSE_FOLDER / "04-cliff.toml").read_text(encoding="utf-8")
    planning = (COURSE_FOLDER / "02-planning.toml").read_text(encoding="utf-8")
    (tmp_path / "04-cliff.toml").write_text(planning.replace("slip = 0.2", "blind = true"), encoding="utf-8")
    (tmp_path / "cliff.toml").write_text(cliff, encoding="utf-8")
    assert main(["lessons", "--folder", str(tmp_path), "--first-seed", "0"]) == 1
    printed = capsys.readouterr().out
    assert "some look alike" in printed
    assert "2 of 5 claims hold" in printed


def test_lessons_fail_on_a_false_claim_or_a_broken_file(tmp_path, capsys):
    cliff = (COURSE_FOLDER / "04-cliff.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(cliff.replace('above = "Q-learning"', 'below = "Q-learning"'), encoding="utf-8")
    command = ["lessons", "--folder", str(tmp_path), "--first-seed", "0"]
    assert main(command) == 1
    (tmp_path / "broken.toml").write_text("format = 1")
    assert main(command) == 2
    printed = capsys.readouterr()
    assert printed.out.count("contradicted") == printed.out.count("1 of 2 claims hold") == 2
    assert "broken.toml: title: This is missing." in printed.err


def test_a_command_loads_only_the_libraries_that_it_needs(empty_store):
    rlcore.train("sarsa", "cliff", episodes=2).save()
    script = """
import sys, rlcore.cli
for command in ("list", "runs", "train sarsa cliff --save"):
    assert rlcore.cli.main(command.split()) == 0
    print("loaded", *sorted({"numba", "pandas", "torch"} & set(sys.modules)))
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert [line.split()[1:] for line in lines if line.startswith("loaded")] == [[], [], ["numba"]]
    assert any(line.startswith("1 saved run ") for line in lines)
