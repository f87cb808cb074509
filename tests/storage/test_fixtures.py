"""Runs that earlier releases saved open whole, and go on. If one does not, add a migration: never remake the file."""

import json
from contextlib import closing

import numpy as np
import pytest

from rlcore.core.state_io import FORMAT
from rlcore.live.reopening import preview, reopen
from rlcore.storage import run_state, saved_run, store
from rlcore.storage.about import SCORING
from tests.storage.cases import through_a_file, to_the_end
from tests.storage.make_fixtures import BUDGET, FIXTURES, SAVED_AT, all_facts, kinds


def test_the_present_format_has_a_fixture_of_each_kind():
    assert {path.stem for path in FIXTURES.glob(f"format-{FORMAT}/*.rlrun")} >= {name for name, *_ in kinds()}


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.rlrun")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_opens_as_it_was_saved_and_goes_on(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    with closing(reopen(path)) as run:
        for found, saved in zip(all_facts(run), expected["saved"], strict=True):
            assert found["episodes"] == saved["episodes"]
            for name, numbers in saved["readings"].items():
                assert found["readings"][name] == pytest.approx(numbers, rel=1e-3, abs=1e-4)
        assert (
            len(run.curves())
            == len(run.scene_builder.views([each.look() for each in run.learners])["arms"])
            == len(expected["saved"])
        )

        updates = [getattr(learner, "updates", [0])[0] for learner in run.learners]
        run.advance(BUDGET - SAVED_AT)
        assert all(getattr(each, "updates", [0])[0] >= then for each, then in zip(run.learners, updates, strict=True))
        assert run.clock == BUDGET
        assert run.applied == len(run.experiment.changes)
        for learner, found, saved, then in zip(run.learners, all_facts(run), *expected.values(), strict=True):
            assert learner.interruptions == ()
            assert all(episode in found["episodes"] for episode in saved["episodes"])
            # Another machine's rounding can tip a network's choice. A table's choices are the same everywhere.
            if learner.steerable:
                assert np.allclose(found["episodes"], then["episodes"])
                assert found["readings"]["value"] == pytest.approx(then["readings"]["value"])


@pytest.mark.parametrize("name", ["four-arms", "rainbow", "ppo-kl", "genetic", "td3"])
def test_a_run_of_format_1_can_be_saved_again_before_and_after_it_goes_on(name, tmp_path):
    with saved_run.opened(FIXTURES / "format-1" / f"{name}.rlrun") as saved:
        run = saved.restore()
    before = through_a_file(run, tmp_path / "before")
    run_state.carry_on(run)
    run.advance(10)
    after = through_a_file(run, tmp_path / "after")
    expected = all_facts(to_the_end(run))
    for again in (before, after):
        np.testing.assert_equal(all_facts(to_the_end(again)), expected)


def test_the_list_gives_them_the_scores_that_their_pages_do(monkeypatch):
    monkeypatch.setenv("RLCORE_RUNS", str(FIXTURES / "format-1"))
    for entry in store.entries():
        scores = [run.training_return().value for run in preview(entry.path)]
        np.testing.assert_equal(np.array([arm.score for arm in entry.about.arms], float), scores)
        assert entry.about.scoring == SCORING
