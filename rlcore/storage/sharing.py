"""An experiment as a TOML file, as the text of a link, and as a Python script."""

import base64
import json
import re
import tomllib
import unicodedata
import zlib
from pathlib import Path
from pprint import pformat
from typing import Any

import tomli_w

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import RANDOM, Arm, Experiment
from rlcore.core.mdp import Edge, Mdp
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from rlcore.envs.environment import Source, preset_name
from rlcore.envs.files.reading import decode_text, read_past
from rlcore.plugins.baselines import BASELINES
from rlcore.plugins.catalogue import OwnCode, own_code
from rlcore.storage.documents import consecutive, from_document, to_document
from rlcore.storage.stored_mdps import is_large, mdp_keys

MAX_BYTES = 1_000_000  # of a file, and of a link once it is unpacked
MAX_LINK = 6000  # characters; some servers and mail programs cut an address at 8,000
_MAX_LINKED_CHANGES = 1000  # more hardly ever fit, and it would take long to find that out at every move


def to_toml(experiment: Experiment) -> str:
    return tomli_w.dumps(to_document(experiment))


def from_toml(data: bytes, env: Source | None = None, mdp_source: Path | Mdp | None = None) -> Experiment:
    if len(data) > MAX_BYTES:
        raise ValueError(f"An experiment file has at most {MAX_BYTES // 1000:,} kB.")
    return from_document(parse_toml(data), env, mdp_source)


def parse_toml(data: bytes) -> dict[str, Any]:
    """With any line ends, and with or without a byte-order mark."""
    text = decode_text(data, errors="surrogateescape")
    try:
        document = tomllib.loads(text)
        json.dumps(document, ensure_ascii=False, default=str).encode()  # only a comment may hold stray bytes
        return document
    except UnicodeError:
        raise ValueError("Some letters in this file cannot be read. Save it in UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The file is not TOML: {error}.{_lookalike(text, str(error))}") from None


def _lookalike(text: str, message: str) -> str:
    """Web pages and word processors substitute non-ASCII spaces, quotes and dashes that look like the plain ones."""
    if place := re.search(r"line (\d+), column (\d+)", message):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not character.isascii() and (name := unicodedata.name(character, "")):
            return f" The character there ({name.lower()}) must be typed again as a plain one."
    return ""


def read_toml(path: Path, env: Source | None = None) -> Experiment:
    return from_toml(read_past(path, MAX_BYTES), env, path.parent)


def to_link(experiment: Experiment) -> str | None:
    """The value of a link's `experiment` parameter. None if it would be too long."""
    if len(experiment.changes) > _MAX_LINKED_CHANGES or is_large(experiment.env):
        return None
    data = json.dumps(to_document(experiment), separators=(",", ":"), ensure_ascii=False).encode()
    text = base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")
    return text if len(text) <= MAX_LINK and len(data) <= MAX_BYTES else None


def from_link(text: str) -> Experiment:
    """The compressed text ends in a checksum, so a link that was cut or altered never passes for another."""
    if len(text) > MAX_LINK:
        raise ValueError(f"This link has {len(text):,} characters; the limit is {MAX_LINK:,}. Share a file instead.")
    unpacker = zlib.decompressobj()
    try:
        whole = text if len(text) % 4 != 1 else text[:-1]  # a cut can leave a letter that stands for nothing
        data = unpacker.decompress(base64.urlsafe_b64decode(whole + "==="), MAX_BYTES)
        if unpacker.unconsumed_tail:
            raise OverflowError
        if not unpacker.eof:
            raise EOFError
        document = dict(json.loads(data))
    except OverflowError:
        raise ValueError(f"This link unpacks to over {MAX_BYTES // 1000:,} kB, which is the limit.") from None
    except EOFError:
        raise ValueError("This link is cut short. Copy the whole address again.") from None
    except (ValueError, TypeError, RecursionError, zlib.error):
        raise ValueError("This link is damaged: some of its letters were changed. Copy the address again.") from None
    return from_document(document)


def to_python(experiment: Experiment, stop_at: int | None = None) -> str:
    """A script that gives the same numbers. Text from users appears in it only as string literals."""
    if experiment.changes or stop_at is not None:
        document = pformat(to_document(experiment), width=100, sort_dicts=False)
        remark = "# With the changes made during the run.\n" * bool(experiment.changes)
        stop = "" if stop_at is None else f", stop_at={stop_at}"
        body = f"{remark}experiment = {document}\nruns = rlcore.run(experiment{stop})"
    else:
        env, grid, seeds = experiment.env, experiment.grid, experiment.seeds
        environment = repr(env)
        if isinstance(env, Mdp):
            environment = _mdp_in_python(env)
        elif grid and (env == OWN_MAP or grid != ENVIRONMENTS[str(env)].grid):
            env, environment = OWN_MAP, _call("rlcore.Grid", [], grid.model_dump(exclude_defaults=True))
        listed = f"range({seeds[0]}, {seeds[-1] + 1})" if consecutive(seeds) else repr(list(seeds))
        budget = experiment.budget.model_dump(exclude_none=True)
        calls = [
            _call(
                "rlcore.train",
                [repr(arm.algorithm), "env", "seeds=seeds"],
                _counted(arm, budget) | _given(arm, env),
                4,
            )
            for arm in experiment.arms
        ]
        body = f"env = {environment}\nseeds = {listed}\nruns = [\n" + "".join(f"    {call},\n" for call in calls) + "]"
    report = 'for run in runs:\n    print(run.algorithm, "greedy return:", run.greedy_return())'
    loading = "".join(map(_loading, own_code(experiment)))
    loaded = [
        f"rlcore.add_baseline({BASELINES[each].reference!r})" for each in experiment.baselines if each in BASELINES
    ]
    if baselines := [repr(RANDOM)] * (RANDOM in experiment.baselines) + loaded:
        report += f"\nprint(rlcore.compare([*runs, {', '.join(baselines)}]))"
    return f"import rlcore\n\n{loading}{body}\n{report}\n"


def _mdp_in_python(mdp: Mdp) -> str:
    if is_large(mdp):
        return (
            f"{mdp.file!r}  # your MDP's file" if mdp.file else "...  # your MDP, which is too large to write out here"
        )
    keys = mdp_keys(mdp)
    edges = [dict(zip(Edge.model_fields, row, strict=True)) for row in keys.pop("mdp")]
    names = "".join(f", {key.removeprefix('mdp_')}={names!r}" for key, names in keys.items())
    return "rlcore.Mdp(edges=[\n" + "".join(f"    {edge!r},\n" for edge in edges) + f"]{names})"


def _loading(code: OwnCode) -> str:
    """The call that loads the user's own code, as the command line did."""
    call = "rlcore.add_environment" if code.option == "--env" else "rlcore.add_algorithm"
    return f"{call}({code.reference!r})\n" if code.reference else f"{call}({code.title})  # define this class first\n"


def _counted(arm: Arm, budget: dict[str, int]) -> dict[str, int]:
    """A planner plays no episodes."""
    plans = ALGORITHMS[arm.algorithm].plans
    return {unit: total for unit, total in budget.items() if not (plans and unit == "episodes")}


def _given(arm: Arm, env: Source) -> dict[str, Any]:
    """The settings that `train` must be given. One can imply another, as α does a constant α, so this repeats."""
    preset = preset_settings(arm.algorithm, preset_name(env))
    given: dict[str, Any] = {}
    while missing := {name: value for name, value in arm.settings if getattr(preset.revised(**given), name) != value}:
        given |= missing
    return given


def _call(name: str, arguments: list[str], options: dict[str, Any], indent: int = 0) -> str:
    arguments = [*arguments, *(f"{option}={value!r}" for option, value in options.items())]
    if len(line := f"{name}({', '.join(arguments)})") + indent <= 100:
        return line
    margin = " " * indent
    return f"{name}(\n" + "".join(f"{margin}    {argument},\n" for argument in arguments) + f"{margin})"
