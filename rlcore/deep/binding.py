"""Compiled and Python functions behind one calling convention, so that a compiled loop can call either kind.

A `Function` takes one integer and returns a status. Its other arguments are arrays, which are bound to it beforehand
by their addresses. So a call costs nanoseconds, and a loop is compiled once, whatever it is later given to call.
"""

import ast
import ctypes
import inspect
import logging
import re
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import cache
from hashlib import blake2b
from itertools import accumulate, count
from pathlib import Path
from threading import RLock, local
from typing import Any

import numpy as np
from llvmlite import ir
from numba import cfunc, from_dtype, types
from numba.core import event
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from rlcore.core import jit
from rlcore.core.jit import OPTIONS, cached

DONE, FAILED, DIVERGED, BAD_ACTION = range(4)  # statuses. With FAILED, a Python function has raised an error

REST = "rest"  # in place of a key: the address of the rest of the table
WORD = ir.IntType(64)
_ADDRESS = types.uintp
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)  # calling one releases the GIL
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)  # as an entry, it ignores the table
_IMPORT = re.compile(rb"^from (rlcore[\w.]*) import", re.MULTILINE)
_COMPILES = re.compile(rb"^from (rlcore.core.jit|llvmlite|rlcore.deep.native.vectors) import", re.MULTILINE)
_COMPILING = RLock()
_entries: dict[Any, Any] = {}
_latest = local()  # each thread's latest error
_log = logging.getLogger(__name__)


class Diverged(ArithmeticError):
    """A learner's numbers have become NaN or infinite."""


class Function:
    """Without an entry it does nothing. Compiled code sees the pair (entry, address of the arguments' table)."""

    def __init__(self, entry: int = 0, table: Sequence[int] = (), arguments: Any = None) -> None:
        self._table, self._kept = np.array(table, np.int64), [arguments]
        self.pair, self._call = (entry, address_of(self._table)), _ENTRY(entry)

    def keep(self, *owners: object) -> None:
        """Keep alive the owners of other memory that it uses."""
        self._kept += owners

    def __reduce__(self) -> str:
        if self is not NOTHING:
            raise TypeError("A run cannot be copied or pickled while it trains: its functions hold addresses.")
        return "NOTHING"

    def __call__(self, index: int = 0) -> None:
        raise_for(self._call(index, self.pair[1]) if self.pair[0] else DONE)


def raise_for(status: int) -> None:
    if status == FAILED:
        raise vars(_latest).pop("error")
    if status == DIVERGED:
        raise Diverged
    if status == BAD_ACTION:
        raise IndexError("The learner's `act` chose an action that the environment does not have.")


def address_of(array: np.ndarray) -> int:
    return int(array.ctypes.data)


NOTHING = Function()


def bind(function: Callable[..., int], *arguments: Any) -> Function:
    """`function(index, *arguments)`, compiled. Arguments are arrays, records, integers, Functions, and named tuples."""
    table: list[int] = []
    return Function(entry_of(function, tuple(_describe(each, table) for each in arguments)), table, arguments)


def from_python(function: Callable[[int], object]) -> Function:
    """An error in it ends the compiled code that called it, and is raised again where that was called."""
    next(calls := _serve(function))
    callback = _CALLBACK(calls.send)
    # `ctypes.cast` would make the callback refer to itself, and so outlive its run.
    return Function(ctypes.c_void_p.from_buffer(callback).value or 0, (), callback)


def _serve(function: Callable[[int], object]) -> Generator[int, int, None]:
    """A generator, because a function would raise a pending Ctrl-C before it had entered its `try`."""
    status = DONE
    while True:
        try:
            while True:
                function((yield status))
                status = DONE
        except GeneratorExit:
            return
        except Diverged:
            status = DIVERGED
        except BaseException as error:
            status, _latest.error = FAILED, error


@intrinsic
def call(typing: Any, function: Any, index: Any) -> Any:
    """In compiled code: call a `Function`, and return its status."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entry, table = (builder.extract_value(values[0], at) for at in range(2))
        before = builder.block
        with builder.if_then(builder.icmp_signed("!=", entry, WORD(0)), likely=True):
            pointer = builder.inttoptr(entry, ir.FunctionType(WORD, [WORD, WORD]).as_pointer())
            status, called = builder.call(pointer, [values[1], table]), builder.block
        result = builder.phi(WORD)
        result.add_incoming(status, called)
        result.add_incoming(WORD(DONE), before)
        return result

    return types.int64(function, types.int64), generate


def _describe(argument: Any, table: list[int]) -> Any:
    """Add an argument's addresses and sizes to a table. Returns a key that stands for its type."""
    if isinstance(argument, np.ndarray):
        assert argument.flags.c_contiguous
        table += address_of(argument), *argument.shape
        return argument.dtype, argument.ndim
    if isinstance(argument, np.void):  # a record, which is a view of its array
        table.append(argument.__array_interface__["data"][0])
        return argument.dtype
    if isinstance(argument, Function):
        table += argument.pair
        return Function
    if isinstance(argument, tuple):
        return type(argument), *(_describe(each, table) for each in argument)
    table.append(argument)
    return int


def _type_of(key: Any) -> Any:
    if key is REST:
        return _ADDRESS
    if isinstance(key, np.dtype):
        return from_dtype(key)
    if not isinstance(key, tuple):
        return types.UniTuple(types.int64, 2) if key is Function else types.int64
    if isinstance(key[0], np.dtype):
        return types.Array(from_dtype(key[0]), key[1], "C")
    return types.BaseTuple.from_types([_type_of(each) for each in key[1:]], key[0])


@intrinsic
def _unpack(typing: Any, table: Any, kind: Any) -> Any:
    """The arguments that `_describe` put in a table."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.inttoptr(values[0], WORD.as_pointer())
        words = (builder.load(builder.gep(start, [WORD(at)])) for at in count())
        if kind.instance_type == types.UniTuple(_ADDRESS, 1):
            return context.make_tuple(builder, kind.instance_type, values[:1])
        return _read(context, builder, kind.instance_type, words)

    return kind.instance_type(table, kind), generate


def _read(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_read(context, builder, each, words) for each in kind])
    if isinstance(kind, types.Record):
        return builder.inttoptr(next(words), context.get_value_type(kind))
    if not isinstance(kind, types.Array):
        return next(words)
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    data, shape = builder.inttoptr(next(words), item.as_pointer()), [next(words) for _ in range(kind.ndim)]
    strides = list(accumulate(shape[:0:-1], builder.mul, initial=WORD(context.get_abi_sizeof(item))))[::-1]
    populate_array(array, data, shape, strides, strides[-1], meminfo=None)
    return array._getvalue()


def _entry(function: Any, arguments: Any) -> Any:
    """A copy of the function that takes its index and a table, and begins by unpacking that.

    Calling it from such a function would be plainer, but Numba would then compile it twice.
    """
    lines, first_line = inspect.getsourcelines(function)
    tree: Any = ast.increment_lineno(ast.parse("".join(lines)), first_line - 1)
    definition = tree.body[0]
    index, *names = (each.arg for each in definition.args.args)
    header: Any = ast.parse(f"def _({index}, _table): {', '.join(names)}, = _unpack(_table, _ARGUMENTS)").body[0]
    definition.args, definition.body, definition.decorator_list = header.args, header.body + definition.body, []
    namespace = function.__globals__ | {"_unpack": _unpack, "_ARGUMENTS": arguments}
    exec(compile(tree, function.__code__.co_filename, "exec"), namespace)
    return namespace[function.__name__]


def entry_of(function: Callable[..., int], keys: tuple[Any, ...]) -> int:
    """The address of a function, compiled for arguments of these types."""
    if (function, keys) not in _entries:
        with _COMPILING, event.install_listener("numba:compile", _Notice()):
            entry = _entry(function, _type_of((tuple, *keys)))
            # Numba's cache goes by name and notices edits to one file only, so the name says what was compiled.
            sources = _sources(function.__module__) + repr(keys).encode()
            entry.__qualname__ = f"{function.__name__}_{blake2b(sources, digest_size=6).hexdigest()}"
            _entries.setdefault((function, keys), cached(cfunc, "int64(int64, int64)", **OPTIONS)(entry))
    return int(_entries[function, keys].address)


@cache
def _sources(name: str) -> bytes:
    """The text of a module, and of every module with compiled code that it draws on."""
    texts, waiting = {__name__: Path(__file__).read_bytes(), jit.__name__: Path(jit.__file__).read_bytes()}, [name]
    while waiting:
        module = sys.modules[waiting.pop()]
        if module.__name__ in texts:
            continue
        text = Path(module.__file__ or "").read_bytes()
        if module.__name__ == name or _COMPILES.search(text):
            texts[module.__name__] = text
            waiting += [each.decode() for each in _IMPORT.findall(text) if each.decode() in sys.modules]
    return b"".join(texts[each] for each in sorted(texts))


class _Notice(event.Listener):
    """Says once that the cache did not have what is needed."""

    is_given = False

    def on_start(self, _: object) -> None:
        if not _Notice.is_given:
            _Notice.is_given = True
            _log.warning("Compiling the training loops for this processor. That takes some seconds, once only.")

    def on_end(self, _: object) -> None:
        pass
