import csv
import io
import os
import re
import sys
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor, ImageSequence
from plotly.offline import get_plotlyjs

import rlcore
from rlcore.analysis import fonts
from rlcore.analysis.figures import ARM_COLOURS, interactive, still
from rlcore.cli import main
from rlcore.envs.files.mdp_files import parse_mdp
from rlcore.exports import export, plot
from rlcore.exports.files import safe_name
from rlcore.exports.run_set import RunSet
from rlcore.exports.tables import as_text
from tests.analysis.made_up import made_up

ODD = '=1+1 <b id="odd">$α$</b>'


@pytest.fixture(scope="module")
def runs():
    return [rlcore.train(name, "cliff", seeds=[3, 7], episodes=300, alpha=0.5) for name in ("q-learning", "sarsa")]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def frames(path):
    with Image.open(path) as gif:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


def test_tables_read_back(runs, tmp_path):
    pd.testing.assert_frame_equal(pd.read_csv(export(runs[0], tmp_path / "a.CSV")), runs[0].episodes)
    table = pd.read_csv(export(runs, tmp_path / "q.csv", "q", seed=7))
    assert list(table) == ["arm", "seed", "state", "row", "column", "Q(up)", "Q(right)", "Q(down)", "Q(left)"]
    assert table[table["arm"] == "SARSA"].iloc[:, 5:].to_numpy() == pytest.approx(runs[1].q[1])
    assert pd.read_csv(export(runs[0], tmp_path / "v.csv", "values"))["value"].tolist() == pytest.approx(
        runs[0].v.ravel()
    )
    statistics = pd.read_csv(export(runs, tmp_path / "s.csv", "statistics")).set_index(["measure", "arm"])
    assert statistics.loc["greedy", "Q-learning"][["iqm", "beats SARSA"]].tolist() == [-13, 1]
    assert len(pd.read_csv(export(runs[0], tmp_path / "s.csv", "statistics"))) == 4


def test_names_are_no_formulas_in_a_spreadsheet(tmp_path):
    run = rlcore.train("q-learning", parse_mdp("=A1,+go,@β,1,1\n@β,-stop,end,1,2"), episodes=200)
    for kind in ("episodes", "statistics", "q"):
        text = export({ODD: run, "x;=2": run}, tmp_path / "a.csv", kind).read_text(encoding="utf-8-sig")
        for separator in ",;":
            cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
            assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]
    assert pd.read_csv(tmp_path / "a.csv").iloc[1].fillna("").tolist() == [f"'{ODD}", 0, "'@β", "", pytest.approx(2)]


@given(st.text("=+-@;\t\r '\"a/\\.:é\0") | st.text())
def test_any_text_makes_a_harmless_cell_and_file_name(text):
    assert not as_text(text).lstrip().startswith(tuple("=+-@"))
    assert as_text(text).replace("'", "") == text.replace("'", "")
    assert len(name := safe_name(text)) <= 50
    assert re.fullmatch(r"\w[\w-]*", "".join(each for each in name if not unicodedata.category(each).startswith("M")))


def test_file_names_keep_their_combining_marks():
    assert safe_name("हिन्दी प्रयोग / น้ำ, Cafe\u0301 \u0301") == "हिन्दी-प्रयोग-น้ำ-caf\u00e9"


def test_tables_name_actions_and_observations(tmp_path):
    lake = pd.read_csv(export(rlcore.train("value-iteration", "frozen-lake-firm", gamma=0.9), tmp_path / "a.csv", "q"))
    assert lake.loc[14, ["Q(left)", "Q(down)", "Q(right)", "Q(up)"]].tolist() == pytest.approx([0.81, 0.9, 1, 0.81])
    cards = pd.read_csv(export(run := rlcore.train("sarsa", "Blackjack-v1", steps=5000), tmp_path / "b.csv", "q"))
    cards = cards.set_index(["obs(player's sum)", "obs(dealer shows)", "obs(usable ace)"])
    assert cards.loc[20, 5, 0][["Q(stick)", "Q(hit)"]].tolist() == pytest.approx(run.agent().q_values((20, 5, 0)))


@pytest.mark.filterwarnings("ignore:The run ended before")
@pytest.mark.parametrize(
    ("algorithm", "env", "kind", "message"),
    [
        ("dqn", "CartPole-v1", "q", "DQN keeps no table, and the states of CartPole cannot be listed"),
        ("ppo", "CartPole-v1", "values", "PPO keeps no table, and the states of CartPole cannot be listed"),
        ("ppo", "cliff", "q", "PPO learns no action values. Export its state values instead"),
        ("td-prediction", "random-walk", "q", "learns no action values"),
    ],
)
def test_a_missing_table_is_explained_without_code(algorithm, env, kind, message, tmp_path):
    with pytest.raises(ValueError, match=message) as refusal:
        export(rlcore.train(algorithm, env, steps=5), tmp_path / "a.csv", kind)
    assert "agent." not in str(refusal.value)


def test_a_table_of_averaged_episodes_says_so(tmp_path, monkeypatch, capsys):
    whole = rlcore.train("sarsa", "cliff", episodes=25).episodes["return"]
    monkeypatch.setattr("rlcore.core.history.MAX_ROWS", 10)
    table = pd.read_csv(export(rlcore.train("sarsa", "cliff", episodes=25), tmp_path / "a.csv"))
    assert table["episodes_averaged"].tolist() == [3] * 8 + [1]
    assert table["return"].tolist() == pytest.approx(whole.groupby(whole.index // 3).mean().tolist())
    assert main(["train", "sarsa", "cliff", "--episodes", "25", "--csv", str(tmp_path / "b.csv")]) == 0
    assert (tmp_path / "b.csv").read_bytes() == (tmp_path / "a.csv").read_bytes()
    assert "the mean of several" in capsys.readouterr().err


def test_the_plot_shows_the_mean_and_students_band_in_the_apps_colours():
    band, line = plot({ODD: made_up([[1, 2], [3, 6]])}).data
    assert (line.x, line.y) == ((1, 2), (2, 4))
    assert band.y == pytest.approx([2 + 12.706, 4 + 25.412, 4 - 25.412, 2 - 12.706], abs=1e-3)
    assert not set(line.name) & set("<$")
    css = (Path(__file__).parents[2] / "assets/app.css").read_text()
    assert tuple(re.findall(r"--arm-\d: (#\w+)", css)) == ARM_COLOURS[:4]
    assert line.line.color == ARM_COLOURS[0]


def test_a_notebooks_plot_has_no_button_that_sends_it_to_a_cloud():
    assert "sendChartToCloud" in plot(made_up([[1, 2]])).layout.modebar.remove
    assert 'name:"sendChartToCloud"' in get_plotlyjs()  # it still goes by that name


def test_a_figure_of_millions_of_episodes_is_small():
    run = rlcore.train("q-learning", "bandit", episodes=3_000_000)
    figure = plot(run)
    assert len(figure.to_json()) < 20_000
    assert figure.data[1].x[-1] == 3_000_000
    assert np.mean(figure.data[1].y) == pytest.approx(run.episodes["return"].mean())


def test_still_figures(runs, tmp_path):
    svg = ElementTree.parse(export({ODD: runs[0], "_b\0": runs[1]}, tmp_path / "a.svg"))
    assert {ODD, "_b", "episode", "return"} <= {text.text for text in svg.iterfind(".//{*}text")}
    with Image.open(export(runs, tmp_path / "a.png", "lengths")) as picture:
        assert set(map(ImageColor.getrgb, ARM_COLOURS[:2])) <= {c for _, c in picture.convert("RGB").getcolors(10**6)}


def test_a_figure_shows_its_marks(runs):
    chart = replace(RunSet.of(runs).chart("returns"), marks=((120.0, "environment edited"),))
    figure = interactive(chart)
    assert (figure.layout.shapes[0].x0, figure.layout.annotations[0].text) == (120, "environment edited")
    assert b">environment edited<" in still(chart, "svg")


def test_dollar_signs_in_a_title_stay_text(runs, tmp_path):
    title = r"From $5_^ to $\frac 10"
    assert export(runs, tmp_path / "a.png", title=title).stat().st_size
    svg = ElementTree.parse(export(runs, tmp_path / "a.svg", title=title))
    assert title in {text.text for text in svg.iterfind(".//{*}text")}


@pytest.mark.filterwarnings("error:Glyph")
def test_pictures_take_missing_characters_from_an_installed_font(runs, tmp_path, monkeypatch):
    """Matplotlib's STIX stands in for a Chinese font: it has these letters, which the default font lacks."""
    monkeypatch.setattr(fonts, "_installed", lambda: [str(Path(fonts.DEFAULT_FONT).with_name("STIXGeneral.ttf"))])
    for suffix in ("png", "gif"):
        first, second = (export({name: runs[0]}, tmp_path / f"a.{suffix}").read_bytes() for name in "𝔄𝔅")
        assert first != second  # two boxes would be alike


def test_the_report_is_whole_and_its_script_gives_the_same_numbers(runs, tmp_path):
    page = Page(export({ODD: runs[0], "b": runs[1]}, tmp_path / "a.html", title=ODD, note=f"By {ODD}"))
    assert {ODD, f"By {ODD}", "Step size α", "Steps to target"} <= set(page.texts)
    assert [tag for tag, _ in page.tags if tag in ("svg", "script")] == ["svg", "svg"]
    assert not [found for _, found in page.tags if found.get("id") == "odd" or "src" in found]
    script = {}
    exec([text for text in page.texts if text.startswith("import rlcore")][1], script)
    pd.testing.assert_frame_equal(script["runs"][0].episodes, runs[1].episodes)


def test_reports_of_a_planner_and_of_a_function(tmp_path):
    assert "−13" in Page(export(rlcore.train("value-iteration", "cliff"), tmp_path / "a.html")).texts
    run = rlcore.train("sarsa", lambda: rlcore.make("cliff"), episodes=3)
    assert "your own code" in export(run, tmp_path / "a.html").read_text(encoding="utf-8")


def test_tensorboard_reads_the_logs(runs, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folder = export({"../up": runs[0], "b": runs[1]}, tmp_path / "logs", "tensorboard")
    events = EventAccumulator(str(folder / "1-up/seed-7")).Reload().Scalars("episode/return")
    wanted = runs[0].episodes.query("seed == 7")
    assert [[event.step, event.value] for event in events] == wanted[["step", "return"]].to_numpy().tolist()
    with zipfile.ZipFile(export(runs, tmp_path / "logs.zip")) as archive:
        assert len(archive.namelist()) == 4
    with pytest.raises(ValueError, match="cannot be written"):
        export(runs, folder, "tensorboard")


def test_the_gif_follows_the_agent_along_the_cliff(tmp_path):
    colour, cells = ImageColor.getrgb(ARM_COLOURS[0]), []
    for frame in frames(export(rlcore.train("value-iteration", "cliff"), tmp_path / "a.gif")):
        beside_the_trail = frame[17:200:50, 17::50].astype(int)
        cells += np.argwhere(np.abs(beside_the_trail - colour).max(axis=2) < 20).tolist()
    assert cells == [[3, 0], *([2, column] for column in range(12)), [3, 11]]


@pytest.mark.parametrize(
    ("algorithm", "env"),
    [("sarsa", name) for name in ("windy", "short-corridor", "bandit", "FrozenLake-v1", "Blackjack-v1")]
    + [("linear-sarsa", "puck"), ("dqn", "catch")],
)
@pytest.mark.filterwarnings("ignore:The run ended before")
def test_every_kind_of_environment_can_be_animated(algorithm, env, tmp_path):
    first, *rest = frames(export(rlcore.train(algorithm, env, steps=300), tmp_path / "a.gif"))
    assert any((frame[:-30] != first[:-30]).any() for frame in rest)


def test_another_thread_gets_the_same_gif_from_the_render_process(tmp_path, monkeypatch):
    run = rlcore.train("sarsa", "CartPole-v1", steps=50)
    here = export(run, tmp_path / "a.gif").read_bytes()
    monkeypatch.setitem(sys.modules, "pygame", None)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(export, run, tmp_path / "b.gif").result().read_bytes() == here


def test_refusals_name_the_way_out_and_write_nothing(runs, tmp_path, monkeypatch):
    planner = rlcore.train("policy-evaluation", "random-walk")
    unseen = rlcore.train("sarsa", lambda: gym.make("CartPole-v1"), steps=30)
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    for given_runs, name, options, words in [
        (runs, "a.pdf", {}, "Choose from: .html, .png"),
        (runs, "a.csv", {"kind": "episode"}, "Did you mean 'episodes'"),
        (runs, "a.csv", {"seed": 0}, "no seed 0"),
        (runs, "a.png", {"seed": 3}, "all seeds"),
        (runs, "a.gif", {}, "one run"),
        (runs, "a.zip", {}, r'pip install "\.\[tensorboard\]"'),
        (runs, "nowhere/a.csv", {}, "cannot be written"),
        (planner, "a.svg", {}, "planner plays none"),
        (planner, "a.onnx", {}, "learns none"),
        (unseen, "a.gif", {}, "render_mode"),
    ]:
        with pytest.raises(ValueError, match=words):
            export(given_runs, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_exports_saved_runs(runs, tmp_path, empty_store, capsys):
    saved = [str(runs[0].save(tmp_path / "a.rlrun")), runs[1].save().stem]
    assert main(["export", *saved, str(tmp_path / "a.csv"), "--kind", "statistics"]) == 0
    assert (tmp_path / "a.csv").read_bytes() == export(runs, tmp_path / "b.csv", "statistics").read_bytes()
    assert main(["export", *saved, str(tmp_path / "a.csv"), "--arm", "2"]) == 2
    assert "exists already" in capsys.readouterr().err
    assert main(["export", *saved, str(tmp_path / "a.csv"), "--arm", "2", "--overwrite"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), runs[1].episodes)
    assert main(["export", *saved, str(tmp_path / "a.gif"), "--arm", "3"]) == 2
    assert "from 1 to 2" in capsys.readouterr().err


def test_a_full_disk_leaves_the_old_file(runs, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ValueError, match="No space left"):
        export(runs, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
