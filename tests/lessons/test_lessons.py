import numpy as np
import pytest
from scipy import stats

import rlcore
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.builtin.grids import grid_table
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.lessons.claims import Verdict, compare
from rlcore.lessons.course import COURSE_FOLDER, MAX_BYTES, parse_lesson, read_folder, run_part
from rlcore.lessons.lesson import CURVES, Claim, Prediction
from rlcore.lessons.measures import count_routes, curve_means
from rlui.lessons.course import FOLDER_VARIABLE, course, lesson_set
from rlui.lessons.verdict_cards import claim_cards, mark_prediction
from rlui.live import charts

COURSE = read_folder(COURSE_FOLDER)
CLIFF = (COURSE_FOLDER / "04-cliff.toml").read_text(encoding="utf-8")
QUICK = {
    f"{name}: {part.title}": part
    for name, lesson in COURSE.lessons.items()
    for part in lesson.parts
    if all(ALGORITHMS[arm.algorithm].family in ("planning", "prediction", "control") for arm in part.arms)
}


def edited(*replacements):
    text = CLIFF
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return parse_lesson("own", text.encode())


def claim(**relation):
    return Claim(**{"says": "It is so.", "measure": "length", "arm": "A"} | relation)


def test_the_course_is_whole():
    assert COURSE.problems == []
    assert [int(name[:2]) for name in COURSE.lessons] == list(range(1, 18))


def test_every_curve_has_a_chart():
    assert set(CURVES) <= {field for slot in charts.COMPARE for chart in slot for field in chart.lines}


@pytest.mark.parametrize("name", QUICK)
def test_the_quick_claims_hold_on_seeds_they_were_not_tuned_on(name):
    verdicts = run_part(QUICK[name], range(5000, 5000 + QUICK[name].seeds))
    assert [verdict.outcome for verdict in verdicts] == ["holds"] * len(QUICK[name].claims)


def test_a_verdict_is_the_paired_interval_of_what_train_gives():
    seeds = list(range(20, 30))
    late = [
        rlcore.train(name, "cliff", seeds=seeds).episodes.query("episode >= 900").groupby("seed")["return"].mean()
        for name in ("sarsa", "q-learning")
    ]
    verdict = run_part(COURSE.find("cliff").parts[0], seeds)[0]
    assert verdict.means == pytest.approx({"SARSA": late[0].mean(), "Q-learning": late[1].mean()})
    assert verdict.difference[1:] == pytest.approx(tuple(stats.ttest_rel(*late).confidence_interval()))


@pytest.mark.parametrize(
    ("relation", "outcome"),
    [
        ({"above": "B"}, "holds"),
        ({"below": "B"}, "contradicted"),
        ({"above": 7}, "holds"),
        ({"above": 9}, "not settled"),
        ({"above": 13}, "contradicted"),
        ({"near": 10, "within": 3}, "holds"),
        ({"near": 10, "within": 2}, "not settled"),
        ({"near": "B", "within": 1}, "contradicted"),
    ],
)
def test_a_claim_holds_only_if_its_whole_interval_does(relation, outcome):
    samples = {"A": np.array([9.0, 10, 11]), "B": np.array([7.0, 8.1, 8.9])}  # A is 10 ± 2.48, and A − B is 2 ± 0.25
    assert compare(claim(**relation), samples).outcome == outcome


def test_a_ratio_compares_logarithms():
    samples = {"A": np.array([2.0, 800]), "B": np.array([1.0, 100])}
    verdict = compare(claim(above="B", by="ratio"), samples)
    assert (verdict.figures, verdict.interval[:8]) == ("40 (A) against 10 (B)", "ratio 4 ")
    twice = {"A": np.array([2.0, 200]), "B": samples["B"]}
    outcomes = [compare(claim(near="B", within=factor, by="ratio"), twice).outcome for factor in (2.1, 1.9)]
    assert outcomes == ["holds", "contradicted"]
    assert compare(claim(above="B", by="ratio"), samples | {"B": np.zeros(2)}).outcome == "not measured"


def test_a_false_claim_is_reported_and_marks_nobody_right():
    part = edited(('above = "Q-learning"', 'below = "Q-learning"')).parts[0]
    verdict = run_part(part, range(10))[0]
    assert verdict.outcome == "contradicted"
    assert "does not bear out" in mark_prediction(part.prediction, "SARSA", verdict)


def test_predictions_are_marked():
    prediction, holds = Prediction(ask="Which?", choices=("A", "B"), answer="A"), Verdict(claim(above=0), "holds")
    assert mark_prediction(prediction, "A", holds) == "You were right: “A”."
    assert mark_prediction(prediction, "B", holds) == "You said “B”. The run says “A”."


@pytest.mark.parametrize("measure", ["entropy", "sweeps"])
def test_a_measure_that_an_arm_lacks_is_explained(measure):
    part = edited(('"final_return"', f'"{measure}"'), ("episodes = 1000", "episodes = 10")).parts[0]
    verdict = run_part(part, range(2))[1]
    assert verdict.outcome == "not measured"
    assert verdict.obstacle.startswith("Q-learning: ")


def test_a_curve_is_averaged_over_its_stretch_without_its_gaps():
    points = np.array([[(1, 5), (2, 7), (3, np.nan), (4, 3)]], [("x", "f8"), ("loss", "f8")])
    assert curve_means(points, "loss", (0.25, 1)).tolist() == [5]
    with pytest.raises(ValueError, match="no loss"):
        curve_means(points, "loss", (0.5, 0.75))


def test_routes_are_counted_if_they_carry_a_tenth():
    table, best = grid_table(ENVIRONMENTS["three-routes"].grid), rlcore.solve("three-routes").policy
    assert count_routes(table, best) == 3  # 1/4, 1/4 and 1/2
    leaning = best.copy()
    leaning[0] = [0.9, 0.095, 0.005, 0]  # up only bumps
    assert count_routes(table, leaning) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format = 2 is not allowed: should be 1"),
        ("format = 1", "format = ", "not TOML.*line 1"),
        ("question =", "qestion =", "qestion: There is no such key"),
        ('world = "cliff"', 'world = "this:CartPole-v1"', "parts 1, world: There is no environment"),
        ('world = "cliff"', 'world = "maze.txt"', "Did you mean 'maze'"),
        ('world = "cliff"', 'world = "puck"', "q-learning cannot learn in"),
        ('world = "cliff"', "", "either a world or a map"),
        ('world = "cliff"', 'map = { rows = ["S#G"] }', "No goal can be reached"),
        ("seeds = 300", "seeds = 1", "parts 1, seeds = 1 .* 2"),
        ("episodes = 1000", "", "needs a budget"),
        ("alpha = 0.1", "alhpa = 0.1", "Arm 'Q-learning': .*Did you mean 'alpha'"),
        ("alpha = 0.1", "alpha = 7", "alpha = 7 is not allowed"),
        ('algorithm = "sarsa"', 'algorithm = "sarsaa"', "Did you mean 'sarsa'"),
        ('name = "SARSA"', 'name = "Q-learning"', "Two arms"),
        ('arm = "SARSA"', 'arm = "Sarsa"', "no arm called 'Sarsa'"),
        ('answer = "SARSA"', 'answer = "Both"', "no choice called"),
        ('above = "SARSA"', "", "parts 1, claims 2: A claim needs exactly one"),
        ('above = "SARSA"', "near = 3", "near and within"),
        ("over = [0.9, 1]", "over = [1, 0.8]", "earlier share"),
        ('"final_return"', '"final_retrun"', "Did you mean 'final_return'"),
        (r"\end{aligned}", r"\end{aligned} $$", r"without \$"),
        ("format = 1", "format = 1 #" + "." * MAX_BYTES, "over the limit of 50 kB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_names_its_place_and_cause(old, new, message):
    with pytest.raises(ValueError, match=message):
        edited((old, new))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_notepad_saves_them(encoding):
    assert parse_lesson("04-cliff", CLIFF.replace("\n", "\r\n").encode(encoding)) == COURSE.find("4")


def test_a_teachers_folder_joins_the_course_and_a_broken_file_hides_nothing(tmp_path, monkeypatch):
    for name in ("04-cliff.toml", "mine.TOML"):
        (tmp_path / name).write_text(CLIFF.replace("On-policy and", "My"), encoding="utf-8")
    (tmp_path / "broken.toml").write_text("title =")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert [lesson.name for lesson in course()] == [*COURSE.lessons, "mine"]
    assert course()[3].title.startswith("My")
    assert [problem.partition(":")[0] for problem in lesson_set().problems] == ["broken.toml"]


def test_names_and_settings_are_read_as_in_an_experiment_file():
    typed = edited(('"cliff"', '"Cliff"'), ('"sarsa"', '"SARSA"'), ("gamma = 1, ", 'Gamma = 1, alpha-end = "none", '))
    assert typed.parts[0].experiment([0]) == edited().parts[0].experiment([0])


def test_a_key_that_the_only_part_lacks_is_named():
    with pytest.raises(ValueError, match="parts 1, seeds: This is missing"):
        edited(("\nseeds =", "\n# seeds ="))


def test_a_part_always_has_a_curve_to_draw():
    assert edited().parts[0].but(curves=[]).curves == ("episode_return",)


def test_a_part_can_leave_the_preset_out():
    part = edited(("gamma = 1, ", "")).parts[0]
    gammas = [each.experiment([0]).arms[0].settings.gamma for each in (part, part.but(preset=False))]
    assert gammas == [1, 0.99]


def test_a_lessons_words_are_never_markup():
    cards = claim_cards([Verdict(claim(says="<b>x", above=0), "not measured", obstacle="<i>y")])
    assert "&lt;b&gt;x" in cards
    assert "&lt;i&gt;y" in cards
