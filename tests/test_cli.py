import io

import pandas as pd
import pytest

import rlcore
from rlcore.cli import main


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
        ("train sarsa cliff --alpha fast", "alpha = 'fast'"),
        ("train sarsa cliff --lam 0.5", "no setting of this algorithm called 'lam'"),
        ("train sarsa cliff --csv nowhere/out.csv", "cannot be written"),
        ("list sarsaa", "Did you mean 'sarsa'"),
    ],
)
def test_mistakes_get_a_message(arguments, message, capsys):
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_a_failed_run_leaves_an_existing_file_alone(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("earlier results")
    assert main(["train", "value-iteration", "jump-grid", "--gamma", "1", "--csv", str(path)]) == 2
    assert path.read_text() == "earlier results"


def test_the_map_is_never_overwritten_by_its_results(tmp_path):
    path = tmp_path / "map.csv"
    path.write_text("S,.,G")
    assert main(["train", "sarsa", str(path), "--csv", str(path)]) == 2
    assert path.read_text() == "S,.,G"
