"""Damaged and hostile files are refused in words."""

import io
import json
import pickle
import zipfile
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcore
from rlcore.core.state_io import Damaged
from rlcore.storage import archive, run_state, saved_run, store
from rlcore.storage.about import Label
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.storage.cases import as_npy, edited, members, small, zipped


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    made = {}

    def of(algorithm):
        if algorithm not in made:
            (run := LiveRun(small(algorithm, "cliff", changes=[]))).advance(70)
            saved_run.save(run, path := tmp_path_factory.mktemp("good") / "run", Label(name="good"))
            made[algorithm] = members(path)
        return made[algorithm]

    return of


def restore(parts):
    return saved_run.SavedRun(zipped(parts), store.MAX_UPLOAD_MEMORY).restore()


def with_array(parts, name, edit):
    array = np.load(io.BytesIO(parts[key := f"arms/0/{name}.npy"]))
    return parts | {key: as_npy(edit(array))}


@pytest.mark.parametrize("algorithm", ["prioritized-sweeping", "td-prediction", "monte-carlo", "rainbow", "ppo"])
def test_every_array_is_checked_for_its_shape_and_every_integer_for_its_range(algorithm, parts):
    good = parts(algorithm)
    experiment = restore(good).experiment
    arrays = {name[:-4]: np.load(io.BytesIO(content)) for name, content in good.items() if name.endswith(".npy")}
    for name, array in arrays.items():
        if "/curves/" in name or ("/adam_" in name and "/0/w" not in name[7:]):
            continue
        wrong = [np.full_like(array, np.iinfo(array.dtype).min)] if array.dtype.kind == "i" and array.size else []
        for bad in wrong or [array[..., None]]:
            with pytest.raises(Damaged):
                run_state.restore(run_state.State(experiment, arrays | {name: bad}))


@pytest.mark.parametrize(
    ("algorithm", "name", "edit"),
    [
        ("sarsa", "episode/state", lambda states: states * 0 + 48),
        ("sarsa", "episode/observation", lambda states: states * 0 + 48),
        ("sarsa", "episode/next_action", lambda actions: actions * 0 + 4),
        ("sarsa", "episodes", lambda counts: counts + 1),
        ("sarsa", "q", lambda q: q.astype(np.float32)),
        ("sarsa", "q", lambda q: q[:1]),
        ("sarsa", "history/episodes_per_row", lambda size: size * 0),
        ("sarsa", "curves/episodes_per_point", lambda stride: stride * 0),
        ("monte-carlo", "window/size", lambda size: size * 0 + 40),
        ("monte-carlo", "window/state", lambda states: states + 48),
        ("sarsa-lambda", "traces/strength", lambda strength: strength * 0),
        ("sarsa-lambda", "traces/states", lambda states: states * 0),
        ("prioritized-sweeping", "model/next_state", lambda states: states + 48),
        ("prioritized-sweeping", "model/known", lambda known: known & False),
        ("prioritized-sweeping", "queue/priority", lambda priority: priority + 1),
        ("prioritized-sweeping", "predecessors/next", lambda links: np.indices(links.shape, np.int32)[1]),
        ("prioritized-sweeping", "predecessors/first", lambda links: links * 0 - 1),
        ("rainbow", "replay/written", lambda written: written + 5),
        ("rainbow", "replay/frames", lambda frames: frames + 48),
        ("rainbow", "priorities/priority", lambda priority: priority * np.nan),
        ("rainbow", "replay/action", lambda actions: actions + 4),
        ("rainbow", "replay/number", lambda numbers: numbers[:, ::-1]),
        ("rainbow", "replay/over", lambda done: done | True),
        ("rainbow", "exploration/held", lambda actions: actions * 0 + 4),
        ("rainbow", "episode/state", lambda states: states * 0 + 48),
        ("rainbow", "episode/observation", lambda states: states * 0 + 48),
        ("rainbow", "footprints/trail", lambda trail: trail + 48),
        ("rainbow", "format", lambda version: version + 1),
        ("ppo", "rollout/filled", lambda filled: filled + 16),
        ("ppo", "rollout/action", lambda actions: actions + 4),
        ("ppo", "rollout/observation", lambda states: states + 48),
    ],
)
def test_what_compiled_code_relies_on_is_checked(algorithm, name, edit, parts):
    with pytest.raises(Damaged):
        restore(with_array(parts(algorithm), name, edit))


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [("rainbow", "cliff", {"priority": "rank"}), ("ppo", "Taxi-v4", {}), ("linear-sarsa", "MountainCar-v0", {})],
)
def test_no_float_in_a_file_leads_to_an_action_that_does_not_exist(algorithm, env, settings):
    (run := Lockstep(small(algorithm, env, changes=[], seeds=[3], **settings))).advance(70)
    experiment, arrays = run_state.capture(run)
    floats = [name for name, array in arrays.items() if array.dtype.kind == "f" and "/history/" not in name]
    groups = {name.split("/")[2] for name in floats}
    for group, value in product(sorted(groups), (np.nan, -1e30)):
        damage = {name: np.full_like(arrays[name], value) for name in floats if name.split("/")[2] == group}
        with suppress(Damaged), np.errstate(all="ignore"):
            restored = run_state.restore(run_state.State(experiment, arrays | damage))
            (learner,) = restored.learners
            for _ in range(20):
                restored.advance(1)
                assert np.isin(learner.loops[0].envs.arrays.action, range(learner.interface.n_actions)).all()
            assert learner.clocks["steps"] == 90 or "diverged" in learner.notices[0]


def test_an_episode_that_is_said_to_be_past_its_time_limit_ends():
    (run := Lockstep(small("dqn", "MountainCar-v0", changes=[], seeds=[3]))).advance(5)
    experiment, arrays = run_state.capture(run)
    restored = run_state.restore(run_state.State(experiment, arrays | {"arms/0/episode/length": np.array([500])}))
    restored.advance(1)
    assert restored.learners[0].history.episodes == [1]


@given(st.data())
def test_changed_bytes_are_refused_or_harmless(parts, data):
    good = parts("sarsa")
    content = bytearray(zipped(good, zipfile.ZIP_DEFLATED).getvalue())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.sampled_from([1, 4, 10**6]))] = data.draw(st.binary(max_size=4))
    with suppress(ValueError):
        q = saved_run.SavedRun(io.BytesIO(content)).restore().learners[0].agents.q
        assert as_npy(q) == good["arms/0/q.npy"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["algorithm", "step", "x"]), inner),
    max_leaves=4,
)


@settings(max_examples=30)
@given(st.sampled_from(["run.json", "experiment.json"]), st.sampled_from(["format", "arms", "seeds", "world"]), JSON)
def test_any_json_is_refused_or_opens(parts, document, key, value):
    with suppress(ValueError):
        assert restore(edited(parts("sarsa"), document, **{key: value})).clock == 70


def test_nothing_is_unpickled_or_imported(parts, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    for content in (as_npy(np.array([Trap()])), pickle.dumps(Trap())):
        with pytest.raises(Damaged):
            restore(parts("sarsa") | {"arms/0/q.npy": content})
    assert not (tmp_path / "sprung").exists()
    with pytest.raises(ValueError, match="no environment called"):
        restore(edited(parts("sarsa"), "experiment.json", world="this:Env-v0"))


def test_sizes_are_refused_before_anything_is_unpacked_or_built(parts):
    good, header = parts("sarsa"), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(Damaged, match="its header declares"):
        restore(good | {"arms/0/q.npy": header.getvalue()})
    with pytest.raises(ValueError, match="GB of memory"):
        saved_run.SavedRun(zipped(good | {"x.npy": bytes(2_000_000)}, zipfile.ZIP_DEFLATED), memory=1_000_000).restore()
    with pytest.raises(ValueError, match="GB of memory"):
        saved_run.SavedRun(
            zipped(good | {"arms/0/episode/actions/items.npy": bytes(100_000)}), memory=1_000_000
        ).restore()
    with pytest.raises(Damaged, match="limit is 100,000"):
        restore(good | {"run.json": " " * 200_000})
    with pytest.raises(Damaged, match="Deflate"):
        saved_run.SavedRun(zipped(good, zipfile.ZIP_BZIP2))
    for huge in ({"algorithm": "dqn", "hidden": [4096] * 8}, {"algorithm": "ppo", "n_envs": 256}):
        experiment = {"world": "catch", "steps": 100, "seeds": 10_000, "arms": [huge]}  # each copy is in Python
        with pytest.raises(ValueError, match=r"GB of memory, and the limit is 2\.0"):
            restore(good | {"experiment.json": json.dumps(experiment)})


def test_a_later_format_is_refused_in_words(parts):
    with pytest.raises(ValueError, match=r"format 3, by a later release.*Upgrade"):
        restore(edited(parts("sarsa"), "run.json", format=3, novelty=True))


def test_a_run_from_a_gpu_opens_without_one(parts, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: None)
    from_a_gpu = parts("ppo") | {"experiment.json": parts("ppo")["experiment.json"].replace(b'"cpu"', b'"cuda"')}
    assert from_a_gpu != parts("ppo")
    first, second = (restore(each).learners[0].agent(0).frozen_policy for each in (from_a_gpu, parts("ppo")))
    assert torch.equal(first.actor.weights, second.actor.weights)


def test_other_files_and_other_environments_are_named_as_such(tmp_path):
    (tmp_path / "text").write_text("hello")
    for name, words in {"missing": "cannot be read", ".": "not a file", "text": "not a saved run"}.items():
        with pytest.raises(ValueError, match=words):
            rlcore.load(tmp_path / name)
    path = rlcore.train("sarsa", lambda: rlcore.make("FrozenLake-v1"), episodes=2).save(tmp_path / "run")
    with pytest.raises(ValueError, match="does not fit the experiment and its environment"):
        rlcore.load(path, env=lambda: rlcore.make("Taxi-v4"))


def test_an_oversized_directory_is_refused_before_it_is_parsed(parts, monkeypatch):
    file = zipped(parts("sarsa"))
    directory = sum(46 + len(name) for name in parts("sarsa"))
    monkeypatch.setattr(archive, "_MAX_DIRECTORY_BYTES", directory + 200)
    assert sum(array.nbytes for array in archive.Archive(file).values()) > directory  # arrays do not count against it
    monkeypatch.setattr(archive, "_MAX_DIRECTORY_BYTES", directory - 1)
    monkeypatch.delattr(zipfile, "ZipInfo")
    with pytest.raises(Damaged, match="too many parts"):
        archive.Archive(file)
