"""The store, checkpoints, and the commands over them."""

import errno
import io
import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rlcore
from rlcore.api.train import run_experiment
from rlcore.cli import main
from rlcore.storage import checkpoints, saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.checkpoints import Autosaver
from rlcore.training.lockstep import Lockstep
from tests.helpers import by_episode, same_numbers
from tests.storage.cases import small

pytestmark = pytest.mark.usefixtures("empty_store")


@pytest.fixture(scope="module")
def run():
    return rlcore.train("sarsa", "cliff", seeds=2, episodes=30)


@pytest.fixture
def eager(monkeypatch):
    """A checkpoint after every chunk."""
    monkeypatch.setenv("RLCORE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(checkpoints, "_TIME_SHARE", float("inf"))
    monkeypatch.setattr(checkpoints, "SPARE_BYTES", 0)


def checkpoint(steps=10):
    saver, lockstep = Autosaver(), Lockstep(small("sarsa"))
    lockstep.advance(steps)
    saver(lockstep)
    saver.close()
    return saver, lockstep


def fill_the_disk(monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.text(max_size=120) | st.just("../../x/<b>"), note=st.text(max_size=200))
def test_names_and_notes_come_back_and_never_decide_a_path(run, empty_store, name, note):
    path = run.save(name=name, note=note)
    assert path.parent == empty_store
    assert path.stem.isalnum()
    assert (store.find(path.stem).about.name, store.find(path.stem).about.note) == (name, note)


def test_the_list_has_scores_and_shows_a_damaged_run_beside_the_others(run, empty_store):
    path = run.save(name="whole")
    (empty_store / "cut.rlrun").write_bytes(path.read_bytes()[:-40])
    (empty_store / "folder.rlrun").mkdir()
    by_title = {entry.title: entry for entry in store.entries()}
    assert by_title.keys() == {"whole", "cut.rlrun", "folder.rlrun"}
    assert "damaged" in by_title["cut.rlrun"].problem
    about = by_title["whole"].about
    assert about.arms[0].score == pytest.approx(by_episode(run)[:, -3:].mean())
    assert about.arms[0].sketch == pytest.approx(by_episode(run).mean(axis=0))
    assert {"python", "numpy", "gymnasium", "torch"} <= about.libraries.keys()


def test_upload_rename_and_delete(run, tmp_path, empty_store, monkeypatch):
    content = run.save(tmp_path / "sent.rlrun").read_bytes()
    with pytest.raises(ValueError, match="damaged"):
        saved_run.add_upload(io.BytesIO(content[:2000] + content[2001:]))
    path = saved_run.add_upload(io.BytesIO(content))
    assert store.rename(store.find(path.stem), Label(name="new", note="why")) == path
    assert [entry.title for entry in store.entries()] == ["new"]
    assert same_numbers(rlcore.load(path), run)
    monkeypatch.setattr(store, "MAX_UPLOAD_BYTES", 100)
    with pytest.raises(ValueError, match="the limit"):
        saved_run.add_upload(io.BytesIO(content))
    store.delete(store.find(path.stem))
    assert list(empty_store.iterdir()) == []


def test_a_full_disk_leaves_the_saved_file_as_it_was(run, monkeypatch, empty_store):
    before = (path := run.save()).read_bytes()
    fill_the_disk(monkeypatch)
    for attempt in (lambda: run.save(path, name="new"), lambda: store.rename(store.find(path.stem), Label())):
        with pytest.raises(ValueError, match="No space left"):
            attempt()
    assert list(empty_store.iterdir()) == [path]
    assert path.read_bytes() == before


@pytest.mark.usefixtures("eager")
def test_a_full_disk_ends_neither_the_training_nor_the_last_checkpoint(run, monkeypatch, caplog):
    saver, lockstep = checkpoint()
    with monkeypatch.context() as full:
        fill_the_disk(full)
        lockstep.advance(10)
        saver(lockstep)
        saver.close()
        assert "No space left" in saver.problem
        assert same_numbers(rlcore.train("sarsa", "cliff", seeds=2, episodes=30), run)
    assert "Training goes on" in caplog.text
    assert [entry.about.steps for entry in store.entries()] == [10]
    lockstep.advance(10)
    saver(lockstep)
    saver.close()
    assert (saver.problem, [entry.about.steps for entry in store.entries()]) == (None, [30])

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    assert "nearly full" in checkpoint()[0].problem


def test_a_short_run_leaves_nothing(empty_store):
    rlcore.train("sarsa", "cliff", episodes=5)
    assert not empty_store.exists()


@pytest.mark.usefixtures("eager")
def test_checkpoints_are_bounded_and_never_push_out_a_saved_run(run, monkeypatch):
    monkeypatch.setattr(checkpoints, "MAX_CHECKPOINTS", 2)
    saved = run.save()
    checkpoint()
    kept = store.rename(next(entry for entry in store.entries() if entry.automatic), Label(name="kept"))
    (abandoned := store.folder(automatic=True) / ".killed.partial").touch()
    os.utime(abandoned, (0, 0))
    saver, long_run = checkpoint(11)
    saver._trained += 36_000
    long_run.advance(1)
    saver(long_run)
    saver.close()
    for steps in (21, 22, 23):
        checkpoint(steps)
    assert [entry.about.steps for entry in store.entries() if entry.automatic] == [23, 12]
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 1)
    checkpoint(24)
    assert [entry.about.steps for entry in store.entries() if entry.automatic] == [24]
    assert {entry.path for entry in store.entries() if not entry.automatic} == {saved, kept}
    assert not abandoned.exists()


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_kill_at_any_moment_leaves_a_checkpoint_that_goes_on_exactly(empty_store):
    script = (
        "import rlcore.api.train, rlcore.storage.checkpoints as c; c._TIME_SHARE, c.SPARE_BYTES = 1e9, 0;"
        "rlcore.api.train._CHUNK_SECONDS = 1e-4; rlcore.train('sarsa', 'cliff', steps=10**11)"
    )
    process = subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"RLCORE_CHECKPOINT_SECONDS": "0"})
    try:
        seen = set()
        while True:  # what a frozen process has on the disk is what a kill would leave
            assert process.poll() is None
            time.sleep(0.003)
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            seen |= {entry.about.steps for entry in store.entries()}
            if len(seen) >= 5 and list(empty_store.glob("*/.*.partial")):
                break
            process.send_signal(signal.SIGCONT)
    finally:
        process.kill()
        process.wait()
    (entry,) = store.entries()
    survivor = rlcore.load(entry.path)
    fresh = Lockstep(survivor.experiment)
    fresh.advance(entry.about.steps)
    assert (fresh.learners[0].agents.q == survivor.q).all()


def test_the_commands(tmp_path, capsys):
    def said(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return "".join(capsys.readouterr())

    assert "No saved runs" in said("runs")
    said("train", "sarsa", "cliff", "--episodes", 10, "--name", "first\x1b[2J", "--quiet")
    (first,) = store.entries()
    assert f"{first.id}" in (listed := said("runs"))
    assert "first [2J" in listed
    assert "saved as" in said("continue", first.id, "--episodes", 5)
    longer, kept = store.entries()
    assert (kept, longer.title) == (first, first.title)
    assert len((loaded := rlcore.load(longer.path)).episodes) == 15
    assert same_numbers(loaded, run_experiment(loaded.experiment)[0])

    (toml := tmp_path / "two.toml").write_text(
        'world = "cliff"\nepisodes = 3\narms = [{algorithm = "sarsa"}, {algorithm = "q-learning"}]'
    )
    said("run", toml, "--save", file := tmp_path / "two.rlrun", "--quiet")
    said("continue", file, "--episodes", 2, "--save", file, "--overwrite", "--quiet")
    assert [len(each.episodes) for each in rlcore.load(file)] == [5, 5]
    assert "ends in .rlrun" in said("run", toml, "--save", toml, status=2)
    assert "spent its budget" in said("continue", first.id, status=2)
    assert "no saved run called" in said("delete", first.id, "../two", status=2)
    said("delete", first.id)
    assert store.entries() == [longer]
