"""Keys and values as people type them, in files and on the command line."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from rlcore.core.model import Model, unknown

NONE = "none"  # TOML has no null


def typed_keys(table: Mapping[str, Any], known: Iterable[str] | None = None) -> dict[str, Any]:
    """Normalise keys that were typed in any letter case, or with - or a space for _."""
    tidy = {str(key).strip().lower().replace("-", "_").replace(" ", "_"): value for key, value in table.items()}
    if len(tidy) < len(table):
        raise ValueError(f"One of these keys is given twice, spelt in two ways: {', '.join(map(str, table))}.")
    for key in tidy:
        if known is not None and key not in known:
            raise unknown("key", key, known)
    return tidy


def typed_values(table: Mapping[str, Any], model: type[Model]) -> dict[str, Any]:
    """Normalise values. "none" becomes None for an optional field, and stays a string for any other."""

    def value_of(name: str, value: Any) -> Any:
        word = value.lower() if isinstance(value, str) else value
        kinds = get_args(model.model_fields[name].annotation) if name in model.model_fields else ()
        return None if word == NONE and type(None) in kinds else word

    return {name: value_of(name, value) for name, value in typed_keys(table).items()}


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")
