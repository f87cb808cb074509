"""A user's Python file. Only the command line and Python calls name one: never a link, an upload or a data file."""

import ast
import inspect
import linecache
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import gymnasium as gym

from rlcore.core.model import unknown
from rlcore.envs.user.mistakes import raised


class Loaded(NamedTuple):
    module: ModuleType
    ids: list[str]  # what it registered with Gymnasium


@dataclass(frozen=True)
class Script:
    """It carries its text, so that other processes run the same code even after the file has been edited."""

    path: Path
    source: bytes = field(repr=False)
    saved: tuple[tuple[Path, int], ...] = field(repr=False)  # it and the files beside it that it imports, and when

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            file = Path(path).expanduser().resolve()
            source, files = file.read_bytes(), [file]
            with suppress(SyntaxError, ValueError):  # which loading it reports
                files = list(syntax_trees(file, source))
            return cls(file, source, tuple((each, each.stat().st_mtime_ns) for each in files))
        except OSError as error:
            raise ValueError(f"The file {path} cannot be read: {error.strerror}.") from None

    @property
    def files(self) -> list[Path]:
        return [path for path, _ in self.saved]

    @property
    def edited_files(self) -> dict[Path, int]:
        """Those that have been saved since it was read, and when. One that is missing may be half way through that."""
        edited: dict[Path, int] = {}
        for path, time in self.saved:
            with suppress(OSError):
                if (now := path.stat().st_mtime_ns) != time:
                    edited[path] = now
        return edited

    @property
    def registered_ids(self) -> list[str]:
        return _load(self).ids

    @property
    def names(self) -> dict[str, Any]:
        return vars(_load(self).module)

    def find(self, name: str) -> Any:
        if name not in self.names:
            raise unknown(f"class or function in {self.path.name}", name, self._defined())
        return self.names[name]

    def classes(self) -> list[type]:
        """Those that it defines itself."""
        return list(dict.fromkeys(each for each in self._defined().values() if isinstance(each, type)))

    def only(self, kind: str, names: list[str], otherwise: str) -> str:
        """The only one of `names`. It is an error if there are none or several."""
        if not names:
            raise ValueError(f"{self.path.name} has no {kind}. {otherwise}")
        if len(names) > 1:
            raise ValueError(
                f"{self.path.name} has more than one {kind}: {', '.join(names)}. "
                f"Choose one, as in {self.path.name}:{names[0]}"
            )
        return names[0]

    def _defined(self) -> dict[str, Any]:
        module = self.names["__name__"]
        return {name: each for name, each in self.names.items() if getattr(each, "__module__", None) == module}


def split_reference(reference: str) -> tuple[str, str] | None:
    """The file and the name in "file.py" or "file.py:Name". None if it names no Python file."""
    path, _, name = reference.rpartition(":")
    if path.lower().endswith(".py"):
        return path, name
    return (reference, "") if reference.lower().endswith(".py") else None


def syntax_trees(file: Path, source: bytes) -> dict[Path, ast.Module]:
    """Of a file, and of those beside it that it imports, directly or not."""
    trees = {file: ast.parse(source)}
    waiting = [file]
    while waiting:
        for path in _imported(trees[waiting.pop()], file.parent):
            with suppress(OSError, SyntaxError):
                if path not in trees:
                    trees[path] = ast.parse(path.read_bytes())
                    waiting.append(path)
    return trees


def _imported(tree: ast.AST, folder: Path) -> list[Path]:
    """Where each module that it imports would be, if that is in this folder."""
    modules = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    return [folder / f"{module.replace('.', '/')}.py" for module in modules]


def most_derived(classes: list[type]) -> list[str]:
    """The names of the classes that none of the others builds on."""
    return [kind.__name__ for kind in classes if not any(kind in other.__mro__[1:] for other in classes)]


def summary_of(thing: Any) -> str:
    """The first paragraph of its own docstring."""
    return " ".join(inspect.cleandoc(thing.__doc__ or "").split("\n\n")[0].split())[:300]


@cache
def _load(script: Script) -> Loaded:
    file, folder = str(script.path), str(script.path.parent)
    if folder not in sys.path:
        sys.path.append(folder)  # for the files beside it; last, so that none of them hides a package
    name = _module_name(script.path)
    module = sys.modules[name] = ModuleType(name)
    module.__file__, before = file, dict(gym.registry)
    try:
        code = compile(script.source, file, "exec", dont_inherit=True)
        linecache.cache[file] = (len(script.source), None, decode_source(script.source).splitlines(True), file)
        exec(code, vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise raised(f"Importing {script.path.name}", error, _import_advice(error)) from error
    return Loaded(module, [key for key, spec in gym.registry.items() if spec is not before.get(key)])


def _module_name(path: Path) -> str:
    """The file's own name, unless another module has that."""
    name = path.stem.replace(".", "_")
    if name in sys.modules:
        owner = getattr(sys.modules[name], "__file__", None)
    else:
        owner = spec.origin if (spec := find_spec(name)) else str(path)
    return name if owner == str(path) else f"{name}_"


def _import_advice(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return 'Put the code that runs it under `if __name__ == "__main__":`.'
    if not isinstance(error, ModuleNotFoundError):
        return ""
    if error.name == "gym":
        return "That is the old Gym: write `import gymnasium as gym`."
    return "Install that package into this Python, or put its file beside yours."
