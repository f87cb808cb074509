"""How an experiment holds an MDP. A small one is written out. A large one is named, and a saved run has its arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from rlcore.core.mdp import Mdp, Rows
from rlcore.core.state_io import Arrays, Damaged
from rlcore.envs.files.reading import read_environment

_MOST_WRITTEN_OUT = 900_000  # bytes in an experiment file, which may have a million
_ROW_BYTES = 110  # there, besides the names
_NAMES = "mdp/names"


def is_large(env: object) -> bool:
    """Whether it is an MDP that is too large to write out."""
    if not isinstance(env, Mdp):
        return False
    states, actions = (max(len(name.encode()) for name in names) for names in (env.states, env.actions))
    return len(env.rows.state) * (_ROW_BYTES + 2 * states + actions) > _MOST_WRITTEN_OUT


def mdp_keys(mdp: Mdp) -> dict[str, Any]:
    """Those of an experiment's document. Names are listed only if their order is not that of the rows."""
    if is_large(mdp):
        return {"mdp_file": mdp.file, "mdp_digest": mdp.digest}
    state, action, next_state, probability, reward = (column.tolist() for column in mdp.rows)
    named = (map(mdp.states.__getitem__, state), map(mdp.actions.__getitem__, action))
    rows = zip(*named, map(mdp.states.__getitem__, next_state), probability, reward, strict=True)
    keys: dict[str, Any] = {"mdp": list(map(list, rows))}
    for key, names, used in (("mdp_states", mdp.states, state + next_state), ("mdp_actions", mdp.actions, action)):
        if list(dict.fromkeys(used)) != list(range(len(names))):
            keys[key] = list(names)
    return keys


def named_mdp(file: str, digest: str | None, source: Path | Mdp | None) -> Mdp:
    """The MDP that a document names. `source` is the folder that holds its file, or an MDP that is at hand."""
    if isinstance(source, Mdp) and (source.digest == digest if digest else source.file == file):
        return source
    if not file:
        raise ValueError("This experiment's MDP was made in Python, and is too large for its file. Use a saved run.")
    if not isinstance(source, Path):
        raise ValueError(f"This experiment's MDP is in {file!r:.80}. Upload that in the sidebar, then open this again.")
    if Path(file).name != file:
        raise ValueError(f"mdp_file = {file!r:.80} is not allowed: name a file in the experiment's own folder.")
    if not isinstance(mdp := read_environment(source / file), Mdp):
        raise ValueError(f"{source / file} is a map, not an MDP.")
    if digest and digest != mdp.digest:
        raise ValueError(
            f"{source / file} is not the MDP that this experiment was made with. To use it anyway, remove mdp_digest."
        )
    return mdp


def mdp_arrays(env: object) -> dict[str, np.ndarray]:
    """What a saved run holds of its environment, beside the document."""
    if not (isinstance(env, Mdp) and is_large(env)):
        return {}
    names = np.frombuffer(json.dumps([env.states, env.actions]).encode(), np.uint8)
    return {_NAMES: names} | {f"mdp/{name}": column for name, column in env.rows._asdict().items()}


def saved_mdp(arrays: Arrays, document: dict[str, Any]) -> Mdp | None:
    if "mdp_digest" not in document:
        return None
    rows, text = Rows(*(arrays[f"mdp/{name}"] for name in Rows._fields)), arrays[_NAMES].tobytes()
    try:
        states, actions = ([str(name) for name in names] for names in json.loads(text))
        if {column.shape for column in rows} != {(len(rows.state),)}:
            raise ValueError
        for column, names in zip(rows, (states, actions, states), strict=False):
            if not 0 <= column.min() <= column.max() < len(names):
                raise ValueError
        mdp = Mdp.from_rows(states, actions, rows, str(document.get("mdp_file", "")))
    except (ValueError, TypeError, RecursionError):
        mdp = None
    if mdp is None or mdp.digest != document["mdp_digest"]:
        raise Damaged("its arrays are not the MDP that it names")
    return mdp
