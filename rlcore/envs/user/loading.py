"""Finding the environment that `--env` names: in a file, in a package, or among Gymnasium's ids."""

from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import gymnasium as gym

from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.entry import Entry, Kind
from rlcore.envs.environment import Environment, make_id, named_environment
from rlcore.envs.rendering.render_process import make_drawing
from rlcore.envs.spaces.bounds import is_continuous
from rlcore.envs.spaces.encoding import shows_pictures
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.user.guard import sample_action
from rlcore.envs.user.mistakes import Mistake, raised
from rlcore.envs.user.scripts import Script, most_derived, split_reference, summary_of

MAX_SHOWN_STATES = 20_000  # a page is sent the whole table with every frame
_FUNCTION = "make_env"


@dataclass(frozen=True)
class Maker:
    """Makes the environment, in any process. `name` is a Gymnasium id, or a class or function of `home`."""

    home: Script | str  # a file or a module; empty for an id that needs no import
    name: str

    def __call__(self, render_mode: str | None = None) -> gym.Env[Any, Any]:
        if (found := self.find()) is None:
            return make_id(self.name, render_mode)
        return make_drawing(found) if render_mode else found()

    def find(self) -> Any:
        """The class or function, or None for an id."""
        if isinstance(self.home, Script):
            return None if self.name in self.home.registered_ids else self.home.find(self.name)
        try:
            found = getattr(import_module(self.home), self.name, None) if self.home else None
            if found is None and self.home and self.name not in gym.registry:
                _register_ids_of(self.home)
            return found
        except Exception as error:
            missing = isinstance(error, ModuleNotFoundError)
            raise raised(f"Importing {self.home}", error, "Install it into this Python." * missing) from error


def find_environment(reference: str) -> tuple[str, Entry]:
    """Its name and its catalogue entry. It is first checked by a reset and one step."""
    if file := split_reference(reference):
        script, chosen = Script.read(file[0]), file[1]
        maker, suffix = Maker(script, chosen or _environment_in(script)), f":{chosen}" * bool(chosen)
        name, reference = script.path.name + suffix, f"{script.path}{suffix}"
    else:
        module, _, name = reference.rpartition(":")
        maker = Maker(module, name)
    environment = named_environment(name, None, maker)
    core = _try_out(environment)
    is_written_here = bool(file) and not core.__module__.startswith("gymnasium.")
    function = maker.find() if file and not isinstance(maker.find(), type) else None
    kind, states = _kind(environment), number_space(environment.observation_space)
    summary = (function and summary_of(function)) or (is_written_here and summary_of(core))
    return name, Entry(
        core.__name__ if is_written_here else name,
        summary or ("An environment of your own." if file else f"From the package {core.__module__.split('.')[0]}."),
        gym_id=_preset_id(environment, kind),
        kind=kind,
        continuous=is_continuous(environment.action_space),
        make=maker,
        reference=reference,
        states=states.size if states and kind == "numbered" else 0,
    )


def _register_ids_of(module: str) -> None:
    """A package such as MinAtar leaves this to an entry point, which Gymnasium no longer calls."""
    for entry_point in entry_points(group="gymnasium.envs"):
        if entry_point.module.partition(".")[0] == module.partition(".")[0]:
            register = entry_point.load()
            if callable(register):
                register()


def _environment_in(script: Script) -> str:
    """A function or a registered id comes before a class, since it may add wrappers or a time limit."""
    classes = [kind for kind in script.classes() if not issubclass(kind, gym.Wrapper)]
    proper = [kind for kind in classes if issubclass(kind, gym.Env)]
    # One that only looks like an environment is taken too, so that it is told what it lacks.
    alike = [kind for kind in classes if hasattr(kind, "step") and hasattr(kind, "reset")]
    names = [_FUNCTION] if _FUNCTION in script.names else script.registered_ids or most_derived(proper or alike)
    return script.only("environment", names, f"Define a subclass of gymnasium.Env, or a function {_FUNCTION}().")


def _try_out(environment: Environment) -> type:
    with closing(environment.make()) as env:
        if env.render_mode == "human":
            raise Mistake(
                f'{environment.name} is made with render_mode="human", which would open a window for every copy of it. '
                "Leave render_mode out: the page asks for frames when it needs them."
            )
        env.reset(seed=0)
        env.action_space.seed(0)
        env.step(sample_action(env))
        return type(env.unwrapped)


def _kind(environment: Environment) -> Kind:
    if environment.table or environment.axes:
        return "table" if environment.table else "binned"
    states = number_space(environment.observation_space)
    if states and states.size <= MAX_SHOWN_STATES:
        return "numbered"
    return "pixels" if shows_pictures(environment.observation_space) else "vector"


def _preset_id(environment: Environment, kind: Kind) -> str | None:
    """The catalogue's environment that it was made from, if it is similar enough to use the same presets."""
    entry = ENVIRONMENTS.get(environment.gym_id or "")
    if entry is None or entry.is_users or entry.continuous != is_continuous(environment.action_space):
        return None
    return environment.gym_id if entry.kind == kind or (entry.kind, kind) == ("table", "numbered") else None
