"""A table's latest update, as the inspector shows it.

Training records nothing. When the inspector asks, a copy of the first seed goes back to just before the update, and
the rule runs again as plain Python, where its calls of `record` take effect. `explain.py` in the rule's folder
formats those terms. It has:

- `explain(step)`, which makes an `Update` of a `RecordedStep`. Without the file, only the old and new value are shown.
- optionally `source(settings)`, the functions to show after `learn`. The default is `move_towards`, if it calls that.
- optionally `HAS_ALTERNATIVES = True`, if its updates list the targets of other rules.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any


@cache
def explain_module(method: str) -> Any:
    """The `explain.py` beside the module with this name, or None."""
    name = f"{method.rpartition('.')[0]}.explain"
    return import_module(name) if find_spec(name) else None
