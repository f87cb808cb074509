"""How an update rule reports the terms of its update. It costs nothing in training: compiled code drops the calls."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from numba.extending import overload

from rlcore.core.jit import INLINE_OPTIONS

_LISTENER: ContextVar[Callable[[dict[str, Any]], None] | None] = ContextVar("listener", default=None)


def record(**terms: Any) -> None:
    """Name some terms of the current update. The call that gives `state`, `action` and the `new` value completes it."""
    if listener := _LISTENER.get():
        listener(terms)


@overload(record, jit_options=INLINE_OPTIONS, strict=False)
def _compiled_record(**terms: Any) -> Callable[..., None]:
    def ignore() -> None:
        pass

    # Numba has no **kwargs, so the empty function gets these names as its parameters.
    ignore.__code__ = ignore.__code__.replace(co_argcount=len(terms), co_nlocals=len(terms), co_varnames=tuple(terms))
    return ignore


class _UpdateComplete(Exception):
    pass


def recorded_terms(learn: Callable[[], Any], pair: tuple[int, int] | None = None) -> SimpleNamespace:
    """Run a rule in plain Python until its first update, or its first of this (state, action) pair.

    Returns the latest value of every term that it recorded. There is no `new` if it made no such update.
    """
    terms: dict[str, Any] = {}

    def listen(more: dict[str, Any]) -> None:
        terms.update(more)
        if "new" in more and pair in (None, (more["state"], more["action"])):
            raise _UpdateComplete
        terms.pop("new", None)

    token = _LISTENER.set(listen)
    try:
        with suppress(_UpdateComplete):
            learn()
    finally:
        _LISTENER.reset(token)
    return SimpleNamespace(**terms)
