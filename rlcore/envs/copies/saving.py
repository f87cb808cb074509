"""The layout and the learned state of a user's environment in a saved run. They are plain numbers, never pickles."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from math import inf, isnan
from typing import Any

import numpy as np

from rlcore.core.state_io import StateIO
from rlcore.envs.copies.attributes import Packed, pack, unpack
from rlcore.envs.copies.copier import Copier, Reach
from rlcore.envs.copies.env_state import Env, assign, attributes, own_layers, pickled, take, title_of, values_for
from rlcore.envs.environment import Environment
from rlcore.envs.user.guard import Guard

Saved = dict[str, Packed]  # by the attribute's key


def declare_envs(io: StateIO, environment: Environment, envs: Sequence[Env]) -> None:
    """A restored environment that lacks something which matters says so, once an agent is to be scored in it."""
    if (copier := environment.copier) is None:
        return
    rows = [_written(copier, env) if not io.restoring else (b"", b"") for env in envs]
    if not io.restoring or io.has("env/index/lengths"):
        columns = (
            io.lists(f"env/{name}", [np.frombuffer(row[at], np.uint8) for row in rows], np.uint8)
            for at, name in enumerate(("index", "data"))
        )
        rows = [(index.tobytes(), data.tobytes()) for index, data in zip(*columns, strict=True)]
    for env, (index, data) in zip(envs, rows, strict=True) if io.restoring else ():
        assert isinstance(env, Guard)
        try:
            env.lost = _restore(copier, env, index, data)
        except Exception:  # the file is anyone's, and the environment may have been edited since
            env.lost = "state that fits its present code"


def has_resumed(environment: Environment, env: Env, total: float, matches: bool) -> bool:
    """After a restored episode's actions were replayed to this return. `matches`: whether they led to the saved state.

    An environment that learns has now learned from those steps twice, so it is given its saved state again.
    """
    if environment.copier is None or not isinstance(env, Guard) or not env.restored:
        return matches
    _fill(environment.copier, env, env.restored)
    return matches or (not isnan(total) and environment.copier.learns)


def _written(copier: Copier, env: Env) -> tuple[bytes, bytes]:
    """An index in JSON, and the data of its arrays. An attribute that would not come back whole is only named."""
    assert isinstance(env, Guard)
    index: dict[str, Any] = {"kept": {}, "left_out": [], "lost": env.lost}
    data = b""
    try:
        found, keys = attributes(env), copier.learned_by(env).keys
        saved = {key: _packed(copier, env, key) for key in sorted(copier.drawn | keys[Reach.ALL])}
        with closing(copier.make_unaltered()) as trial:
            restored = _unpacked(copier, trial, saved)
            for key, packed in saved.items():
                if key in restored and _are_equal(restored[key], trial, found[key].value, env):
                    reaches = [reach.name for reach in Reach if key in keys[reach] or key in copier.drawn]
                    index["kept"][key], data = [packed.tree, len(packed.data), reaches], data + packed.data
                else:
                    index["left_out"].append(key)
    except Exception:  # whatever the user's code raises, the run is still saved
        return b"", b""
    return json.dumps(index).encode(), data


def _restore(copier: Copier, env: Guard, index_text: bytes, data: bytes) -> str:
    """Returns what it lacks, or nothing."""
    if not index_text:
        return "its layout or learned state" * copier.depends_on(lambda key: True)
    index, saved, start = json.loads(index_text), {}, 0
    for key, (tree, size, reaches) in index["kept"].items():
        if copier.reach.name in reaches:
            saved[key] = Packed(tree, data[start : start + size])
        start += size
    env.restored = {key: saved[key] for key in _outlasting_reset(copier, saved)}
    _fill(copier, env, env.restored)
    copier.keep_layout_of(env)
    left_out = set(map(str, index["left_out"]))
    if left_out & copier.drawn or (left_out and copier.depends_on(left_out.__contains__)):
        return title_of(left_out & copier.drawn or left_out)
    return str(index["lost"])


def _outlasting_reset(copier: Copier, saved: Saved) -> list[str]:
    """The rest belongs to an unfinished episode, which is replayed."""
    with closing(copier.make()) as given, closing(copier.make()) as new:
        _fill(copier, given, saved)
        for env in (given, new):
            with suppress(ValueError):
                env.reset(seed=0)
        theirs, own = attributes(given), attributes(new)
        return [
            key
            for key in saved.keys() & theirs.keys()
            if key in copier.drawn or key not in own or not _are_equal(theirs[key].value, given, own[key].value, new)
        ]


def _packed(copier: Copier, env: Env, key: str) -> Packed:
    """Text, which may be a secret or a path, is kept only where it is part of the layout."""
    return pack(attributes(env)[key].value, with_text=key in copier.drawn, outside=own_layers(env), most_items=inf)


def _unpacked(copier: Copier, env: Env, saved: Saved) -> dict[str, Any]:
    """Objects are never made from a file. Copies of the environment's own are filled in."""
    present = values_for(env, take(env, saved.keys() & attributes(env).keys()))
    return {key: unpack(packed, present.get(key), with_text=key in copier.drawn) for key, packed in saved.items()}


def _fill(copier: Copier, env: Env, saved: Saved) -> None:
    found = attributes(env)
    differing = {key: each for key, each in saved.items() if key not in found or _packed(copier, env, key) != each}
    assign(env, _unpacked(copier, env, differing))


def _are_equal(value: Any, env: Env, other_value: Any, other_env: Env) -> bool:
    """Their pickles have the same bytes, in any order, since a set has none. Their numbers are the same in order."""
    pairs = (value, env), (other_value, other_env)
    one, other = (pickled(each, owner, keeps_identity=False) for each, owner in pairs)
    numbers = [pack(each, outside=own_layers(owner), most_items=inf) for each, owner in pairs]
    return bool(one and other and sorted(one.data) == sorted(other.data) and numbers[0] == numbers[1])
