"""The sidebar's sliders, steps and messages, and what is remembered of the course."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.lessons.claims import Verdict
from rlcore.lessons.course import COURSE_FOLDER, read_folder, run_part
from rlui.forms.stepping import STOPS, number_options, slider_stops
from rlui.lessons.progress import PartProgress, Progress, part_key, read_progress, record

LESSONS = read_folder(COURSE_FOLDER)


def sidebar(page, algorithm=None):
    def script(page):
        from rlui.forms.sidebar import single_sidebar
        from rlui.live import opening

        single_sidebar(getattr(opening, page))

    app = AppTest.from_function(script, args=(page,), default_timeout=120).run()
    return app.selectbox[1].set_value(algorithm).run() if algorithm else app


def labelled(widgets, label):
    return next(each for each in widgets if each.label.startswith(label))


def test_no_preset_sits_at_the_end_of_a_slider_that_could_go_further():
    seen = set()
    for algorithm, each in ALGORITHMS.items():
        schemas = each.settings.model_json_schema()["properties"]
        for settings in [preset_settings(algorithm, env) for env in ENVIRONMENTS if fits(algorithm, env)]:
            for name in STOPS.keys() & schemas.keys():
                schema, value = schemas[name], getattr(settings, name)
                low, *_, high = slider_stops(name, schema, value)
                assert high == schema["maximum"]
                assert low == schema.get("minimum") or low <= value / 100
                seen.add(name)
    assert seen == STOPS.keys()


@pytest.mark.parametrize(
    ("env", "shown"),
    [
        ("cliff", {"initial_chance", "pixels", "upload"}),
        ("Blackjack-v1", {"initial_chance", "normalise_observations", "upload"}),
        ("CartPole-v1", {"initial_chance", "normalise_observations"}),
        ("Pendulum-v1", {"initial_std", "normalise_observations"}),
        ("ALE/Pong-v5", {"initial_chance", "normalise_images"}),
    ],
)
def test_only_the_controls_that_apply_to_the_environment_are_shown(env, shown):
    app = sidebar("POLICY_GRADIENT").selectbox[0].set_value(env).run()
    found = {each.key.rpartition(".")[2] for each in (*app.toggle, *app.number_input)}
    found &= {"initial_chance", "initial_std", "pixels", "normalise_observations", "normalise_images"}
    assert found | {"upload" for _ in app.get("file_uploader")} == shown


def test_the_learning_rate_reaches_from_useless_to_ruinous():
    options = labelled(sidebar("DQN").select_slider, "Learning rate").options
    assert (float(options[0]), float(options[-1])) == (1e-7, 10)


@pytest.mark.parametrize(
    ("kind", "size", "step"),
    [
        *(("number", size, step) for size, step in [(0.2, 0.05), (0.8, 0.1), (0.01, 0.001), (-200, 50), (1e-8, 1e-9)]),
        *(("integer", size, step) for size, step in [(4, 1), (20, 1), (64, 10), (100_000, 10_000), (0, 1)]),
        ("number", 0, 0.1),
    ],
)
def test_a_step_suits_the_size_of_its_setting(kind, size, step):
    assert number_options({"type": kind}, size)["step"] == step


def test_the_clip_range_steps_by_a_part_of_itself():
    clip = labelled(sidebar("POLICY_GRADIENT").number_input, "Clip")
    assert clip.value / 10 <= clip.step <= clip.value / 3


@pytest.mark.parametrize(
    ("page", "label", "text", "message"),
    [
        ("TABULAR", "Wind", "a b c", "Wind takes whole numbers, such as 0 1 2, and 'a' is not one."),
        ("TABULAR", "Wind", "0 0.5", "and '0.5' is not one."),
        ("TABULAR", "Wind", "12", "Wind pushes by at most 9 cells, up or down, and not by 12."),
        ("DQN", "Hidden layers", "abc", "Hidden layers takes whole numbers, such as 64, 64, and 'abc' is not one."),
    ],
)
def test_text_that_is_no_list_of_numbers_gets_a_plain_message(page, label, text, message):
    app = labelled(sidebar(page).text_input, label).set_value(text).run()
    assert app.error[0].value.replace("\\", "").endswith(message)


def test_every_claim_of_the_course_can_be_stored_with_a_verdict():
    for part in [part for lesson in LESSONS.lessons.values() for part in lesson.parts]:
        unmeasured = [Verdict(claim, "not measured", obstacle="It diverged.") for claim in part.claims]
        assert [each.claim for each in PartProgress().with_verdicts(unmeasured).verdicts] == list(part.claims)


def test_progress_is_each_visitors_own_and_ends_with_an_edit_of_the_lesson(empty_store):
    lesson = LESSONS.find("cliff")
    part, found = lesson.parts[0], run_part(lesson.parts[0], range(3))
    record("a", parts={part_key(lesson, part): PartProgress(guess="SARSA", first_seed=7).with_verdicts(found)})
    record("a", lesson=lesson.name)
    progress = read_progress("a")
    kept = progress.of(lesson, part)
    assert (progress.lesson, kept.guess, kept.first_seed, progress.parts_done(lesson)) == ("04-cliff", "SARSA", 7, 1)
    np.testing.assert_equal([vars(each) for each in kept.verdicts], [vars(each) for each in found])
    assert (read_progress("b"), progress.of(lesson, part.but(episodes=9))) == (Progress(), PartProgress())


def test_the_course_works_with_a_damaged_file_and_with_nowhere_to_write(empty_store):
    empty_store.mkdir()
    (empty_store / "course.json").write_text('{"lesson": 4')
    (empty_store / "visitors").touch()
    assert read_progress("") == Progress()
    record("a", lesson="04-cliff")
    assert read_progress("a").lesson == "04-cliff"


def test_a_typed_range_of_returns_is_the_one_in_force():
    app = sidebar("DQN", "c51")
    assert labelled(app.toggle, "Fit the range").value
    labelled(app.number_input, "Highest return").set_value(10.0).run()
    assert not labelled(app.toggle, "Fit the range").value
