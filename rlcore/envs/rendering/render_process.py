"""Running an environment in a child process to render it: pygame and OpenGL are not thread-safe, and can crash."""

import inspect
import os
import pickle
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

import cloudpickle  # type: ignore[import-untyped]
import gymnasium as gym
import numpy as np

from rlcore.envs.user.guard import is_legal
from rlcore.envs.user.mistakes import Mistake, place_of, raised

FIRST_TIMEOUT, TIMEOUT = 120.0, 20.0  # seconds for one answer; the first includes the imports
_HEADLESS = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}

Factory = Callable[[], gym.Env[Any, Any]]

_PROCESSES: weakref.WeakValueDictionary[Factory, "_RenderProcess"] = weakref.WeakValueDictionary()
_OPENING, _ENV_IDS = Lock(), count()


class RendererFailed(ValueError):
    """This environment can render no more frames. Training is not affected."""


class RemoteEnv(gym.Env[Any, Any]):
    """A proxy for `make()` in a child process. Proxies of one `make` share the process, which ends with the last."""

    render_mode = "rgb_array"

    def __init__(self, make: Factory) -> None:
        with _OPENING:
            self._process = _PROCESSES[make] = _PROCESSES.get(make) or _RenderProcess(make)
        self._id = next(_ENV_IDS)
        self.observation_space, self.action_space, self.metadata = self.call(_describe)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(env, *arguments)`, run in the child process."""
        return self._process.ask((self._id, function, arguments))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        return self.call(_reset, seed)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.call(_step, action)

    def render(self) -> Any:
        return self.call(frame_of)

    def close(self) -> None:
        with suppress(RendererFailed):
            self.call(_close)


def make_drawing(make: Callable[..., gym.Env[Any, Any]]) -> gym.Env[Any, Any]:
    """An environment that renders frames, whether or not `make` takes a render_mode."""
    if "render_mode" in inspect.signature(make).parameters:
        return make(render_mode="rgb_array")
    env = make()
    env.unwrapped.render_mode = "rgb_array"
    return env


def frame_of(env: gym.Env[Any, Any]) -> np.ndarray:
    """The rendered frame, as RGB bytes."""
    try:
        frame: Any = env.render()
    except Exception as error:
        raise raised("render()", error) from error
    if isinstance(frame, np.ndarray) and frame.dtype.kind == "f" and ((frame >= 0) & (frame <= 1)).all():
        frame = np.rint(255 * frame).astype(np.uint8)  # as Matplotlib's colours are, and MinAtar's frames
    if getattr(frame, "dtype", None) != np.uint8 or frame.ndim != 3 or frame.shape[2] not in (3, 4) or not frame.size:
        given = f"{frame.dtype} shaped {frame.shape}" if isinstance(frame, np.ndarray) else f"{frame!r:.30}"
        raise Mistake(
            f"render() returned {given}{place_of(type(env.unwrapped).render, returning=True)}. "
            'With render_mode "rgb_array", return a uint8 array shaped (height, width, 3).'
        )
    return frame[..., :3]


class _RenderProcess:
    def __init__(self, make: Factory) -> None:
        environment = dict(_HEADLESS)
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            environment["MUJOCO_GL"] = "egl"  # MuJoCo's default backend needs a window
        self._pickled_make: bytes = cloudpickle.dumps(make)
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as m; m.serve()"]
            + [str(folder) for folder in sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | dict(os.environ),
        )
        self._answers: SimpleQueue[tuple[Any, str | None] | None] = SimpleQueue()
        self._lock, self._failure = Lock(), ""
        self._end = weakref.finalize(self, _end, self._process)
        Thread(target=_listen, args=(self._process.stdout, self._answers), daemon=True).start()

    def ask(self, request: tuple[Any, ...]) -> Any:
        with self._lock:
            if not self._failure:
                answer, failure = self._exchange(request)
                if not failure:
                    return answer
                self._failure = failure
                self._end()
            raise RendererFailed(self._failure)

    def _exchange(self, request: tuple[Any, ...]) -> tuple[Any, str | None]:
        assert self._process.stdin
        opening, self._pickled_make = self._pickled_make, b""
        timeout = FIRST_TIMEOUT if opening else TIMEOUT
        with suppress(OSError):  # it has died, and the listener will say so
            self._process.stdin.write((opening and pickle.dumps(opening)) + cloudpickle.dumps(request))
            self._process.stdin.flush()
        try:
            if answer := self._answers.get(timeout=timeout):
                return answer
        except Empty:
            return None, f"Its renderer gave no answer for {timeout:g} s."
        self._end()
        status = self._process.returncode
        return None, f"Its renderer crashed ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})."


def _listen(pipe: IO[bytes], answers: SimpleQueue[Any]) -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            answers.put(pickle.load(pipe))
    answers.put(None)


def _end(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.5)
    process.kill()
    process.wait()


def serve() -> None:
    """The child process's loop. It ends when its parent closes the pipe, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever the environment prints stays out of the answers
    envs: dict[int, gym.Env[Any, Any]] = {}
    with suppress(EOFError, BrokenPipeError):
        make = pickle.load(requests)
        while True:
            env_id, function, arguments = pickle.load(requests)
            try:
                if env_id not in envs:
                    envs[env_id] = pickle.loads(make)()
                env = envs.pop(env_id) if function is _close else envs[env_id]
                answer = cloudpickle.dumps((function(env, *arguments), None))
            except Exception as error:
                reason = error if isinstance(error, Mistake) else raised("Its renderer", error)
                answer = pickle.dumps((None, str(reason)))
            answers.write(answer)
            answers.flush()
    os._exit(0)  # graphics libraries can fail noisily while they shut down


def _describe(env: gym.Env[Any, Any]) -> tuple[Any, ...]:
    return env.observation_space, env.action_space, {"render_fps": env.metadata.get("render_fps") or 30}


def _reset(env: gym.Env[Any, Any], seed: int | None) -> tuple[Any, ...]:
    return env.reset(seed=seed)[0], {}


def _step(env: gym.Env[Any, Any], action: Any) -> tuple[Any, ...]:
    if not is_legal(env, action):
        raise Mistake("It plays differently from the same seed. Draw random numbers only from self.np_random.")
    return *env.step(action)[:4], {}


def _close(env: gym.Env[Any, Any]) -> None:
    env.close()
