"""How an algorithm's tables of presets are looked up for an environment. `benchmarks/presets.py` measures presets."""

from collections.abc import Sequence

from rlcore.core.settings import PresetLayer, Presets, Values
from rlcore.envs.builtin.extras import is_atari
from rlcore.envs.catalogue import ENVIRONMENTS, FROM_FILES
from rlcore.envs.entry import Entry

# Keys of a table, for the environments that it does not name. They are tried in this order.
CONTINUOUS = "with continuous actions"
ATARI = "an Atari game"
NUMBERED = "with numbered states"
NOT_BUILT_IN = "neither built in nor made from one that is"
ANY = "any environment"

VARIANT = "a variant of "  # before a Gymnasium id, for what a user's function has made from it

_UNKNOWN = Entry("", "", kind="vector")


def preset_source(environment: object) -> tuple[str, Entry]:
    """The name and entry whose presets apply. A user's variant of a built-in environment takes the original's."""
    name = environment.removeprefix(VARIANT) if isinstance(environment, str) else ""
    entry = ENVIRONMENTS.get(name) or FROM_FILES.get(name, _UNKNOWN)
    return preset_source(entry.gym_id) if entry.is_users and entry.gym_id else (name, entry)


def has_known_units(environment: object) -> bool:
    """Whether its observations and rewards are surely those for which its presets were tuned."""
    if not isinstance(environment, str) or environment.startswith(VARIANT):
        return False
    return not ENVIRONMENTS[environment].is_users if environment in ENVIRONMENTS else is_atari(environment)


def preset_values(layers: Sequence[PresetLayer], environment: object) -> Values:
    """Each table gives its most specific row, and later layers override earlier ones."""
    name, entry = preset_source(environment)
    kinds = {CONTINUOUS: entry.continuous, ATARI: is_atari(name), NUMBERED: entry.kind in ("table", "numbered")}
    kinds[NOT_BUILT_IN] = (entry is _UNKNOWN or entry.is_users) and not (kinds[ATARI] or kinds[NUMBERED])
    keys = [name, *(key for key, applies in kinds.items() if applies), ANY]
    values: Values = {}
    for layer in layers:
        values |= layer(name) if callable(layer) else _row(layer, keys)
    return values


def _row(table: Presets, keys: list[str]) -> Values:
    """Where two rows name an environment, the later one counts."""
    rows = {name: row for names, row in table.items() for name in ([names] if isinstance(names, str) else names)}
    return next((rows[key] for key in keys if key in rows), {})
