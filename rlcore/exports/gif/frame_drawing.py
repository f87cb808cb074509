"""Drawing frames for environments that have no renderer: our grids, the puck, and other small MDPs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any, Self

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rlcore.analysis.figures import LINE, MUTED, TEXT
from rlcore.analysis.fonts import DEFAULT_FONT, font_for
from rlcore.analysis.value_tables import preferred_actions
from rlcore.core.grid import CLIFF, GOAL, START, TRAP, WALL
from rlcore.core.mdp import Mdp
from rlcore.envs.builtin import puck
from rlcore.envs.builtin.grids import DIRECTIONS, action_names
from rlcore.envs.builtin.known import true_state
from rlcore.exports.run_set import NamedRun, one_line
from rlcore.exports.tables import actions_of

THE_END = "the end"
_WIDTH, _CAPTION = 480, 30  # pixels
_EMPTY, _DARK = "#e6eaf1", "#2b2231"
# The colour of each kind of cell, its symbol, and the symbol's colour.
_TERRAIN = {
    WALL: ("#9aa3b2", "", ""),
    GOAL: ("#f5c63c", "⚑", TEXT),
    TRAP: (_DARK, "✕", "#f0616a"),
    CLIFF: (_DARK, "▲", "#b8434f"),
}
_ARROWS = dict(zip(DIRECTIONS, "↑→↓←", strict=True))
_SMALLEST_MARKED_CELL = 13
_MAX_MARKED_STARTS = 4
_MAX_CHOICES = 30  # in one frame


@dataclass(frozen=True)
class Moment:
    """The result of one step or reset."""

    observation: Any
    state: Any  # differs from the observation in a partially observed environment
    reset_seed: int | None = None
    action: Any = None
    step: int = 0
    total: float = 0.0
    ending: str = ""  # why the episode is over

    @classmethod
    def of(cls, env: gym.Env[Any, Any], observation: Any, **rest: Any) -> Self:
        return cls(observation, true_state(env, observation), **rest)


class Drawer(ABC):
    fps: float

    def __init__(self, member: NamedRun, agent: Any) -> None:
        self.member, self.agent, self.colour = member, agent, member.colour

    @abstractmethod
    def draw(self, moments: Sequence[Moment], at: int) -> Image.Image: ...


class GridDrawer(Drawer):
    """The map, the policy's arrows, and the agent with its trail."""

    fps = 6

    def __init__(self, member: NamedRun, agent: Any) -> None:
        super().__init__(member, agent)
        grid, table = member.environment.grid, member.environment.table
        assert grid
        assert table
        (height, self._columns), self._letters = grid.shape, "".join(grid.rows)
        self._cell = cell = int(np.clip(600 // max(grid.shape), 6, 64))
        self._map, pen = _canvas(self._columns * cell, (height + any(grid.wind)) * cell)
        best = preferred_actions(getattr(agent, "policy", np.zeros(table.legal.shape)))[table.observation]
        for state, letter in enumerate(self._letters):
            arrows = [_ARROWS[name] for name, chosen in zip(action_names(grid), best[state], strict=True) if chosen]
            fill, symbols, ink = _TERRAIN.get(letter, (_EMPTY, arrows, MUTED))
            x, y = self._centre(state)
            pen.rectangle((x - cell / 2 + 1, y - cell / 2 + 1, x + cell / 2 - 2, y + cell / 2 - 2), fill)
            if cell >= _SMALLEST_MARKED_CELL:
                for symbol in symbols:
                    pen.text((x, y), symbol, ink, _font(cell // 2), "mm")
                if letter == START and self._letters.count(START) <= _MAX_MARKED_STARTS:
                    pen.text((x - cell * 0.42, y - cell * 0.45), "S", TEXT, _font(cell // 4))
        for column, push in enumerate(grid.wind):
            words = f"{'↑' if push > 0 else '↓'}{abs(push)}" if push else ""
            pen.text(self._centre(height * self._columns + column), words, MUTED, _font(max(cell // 3, 4)), "mm")

    def draw(self, moments: Sequence[Moment], at: int) -> Image.Image:
        image = self._map.copy()
        pen = ImageDraw.Draw(image)
        trail = [self._centre(moment.state) for moment in moments[at - moments[at].step : at + 1]]
        pen.line(trail, self.colour, max(self._cell // 10, 1), "curve")
        pen.circle(trail[-1], max(self._cell * 0.28, 4), self.colour, "white", 2)
        return image

    def _centre(self, state: int) -> tuple[float, float]:
        row, column = divmod(state, self._columns)
        return (column + 0.5) * self._cell, (row + 0.5) * self._cell


class PuckDrawer(Drawer):
    fps = puck.Puck.metadata["render_fps"]

    def draw(self, moments: Sequence[Moment], at: int) -> Image.Image:
        image, pen = _canvas(_WIDTH, 150)
        middle, unit, y = _WIDTH / 2, _WIDTH / (2 * puck.WALL + 1), 80
        pen.rounded_rectangle((16, y - 30, _WIDTH - 16, y + 30), 30, _EMPTY, "#9aa3b2", 2)
        pen.line([(middle, y - 42), (middle, y + 42)], "#12855c", 2)
        pen.text((middle, y + 55), "the mark", MUTED, _font(13), "mm")
        x = middle + unit * float(moments[at].observation[0])
        pen.circle((x, y), 22, self.colour, "white", 2)
        if (action := moments[at].action) is not None:
            tip = x + 50 * float(action[0])
            pen.line([(x, y - 50), (tip, y - 50)], TEXT, 3)
            pen.text((tip, y - 51), "▶" if tip > x else "◀", TEXT, _font(14), "mm")
        return image


class ChoiceDrawer(Drawer):
    """The state, and its actions with the one taken marked. Of many, only those beside it are shown."""

    fps = 1.2

    def draw(self, moments: Sequence[Moment], at: int) -> Image.Image:
        environment, env, moment = self.member.environment, self.member.final_experiment.env, moments[at]
        assert environment.table
        states = env.states if isinstance(env, Mdp) else [f"state {n}" for n in range(len(environment.table.start))]
        actions = actions_of(self.member)
        image, pen = _canvas(_WIDTH, 100 + 38 * -(-min(len(actions), _MAX_CHOICES) // 5))
        before = moments[at - 1] if moment.step else moment
        reached = "the end" if moment.ending == THE_END and not isinstance(env, Mdp) else states[moment.state]
        line = states[before.state] + (f"  →  {reached}" if moment.step else "")
        _write(pen, (_WIDTH / 2, 40), _fitting(line, _WIDTH - 20, 22), TEXT, 22, centred=True)
        offered = np.flatnonzero(environment.table.legal[before.observation])
        first = np.searchsorted(offered, moment.action or 0) // _MAX_CHOICES * _MAX_CHOICES
        offered = offered[first : first + _MAX_CHOICES]
        for place, action in enumerate(offered):
            row, column = divmod(place, 5)
            x, y = _WIDTH / 2 + 92 * (column - (min(len(offered), 5) - 1) / 2), 100 + 38 * row
            fill, ink = (self.colour, "white") if action == moment.action else (_EMPTY, TEXT)
            pen.rounded_rectangle((x - 43, y - 16, x + 43, y + 16), 8, fill)
            name = actions[action] if isinstance(env, Mdp) else f"action {actions[action]}"
            _write(pen, (x, y), _fitting(name, 80, 14), ink, 14, centred=True)
        return image


def drawer_for(member: NamedRun) -> type[Drawer] | None:
    """None for an environment that must render its own frames."""
    environment = member.environment
    if environment.grid:
        return GridDrawer
    if environment.name == "puck":
        return PuckDrawer
    is_own_table = environment.table is not None and environment.gym_id is None
    return ChoiceDrawer if is_own_table and environment.observation_space.shape == () else None


def captioned(image: Image.Image, name: str, colour: str, caption: str) -> Image.Image:
    width = max(image.width, _WIDTH)
    framed, pen = _canvas(width, image.height + _CAPTION)
    framed.paste(image, ((width - image.width) // 2, 0))
    middle = image.height + _CAPTION / 2
    pen.line([(0, image.height), (width, image.height)], LINE)
    pen.circle((14, middle), 5, colour)
    _write(pen, (26, middle), _fitting(name, width - 300, 13), TEXT, 13)
    pen.text((width - 9, middle), caption, MUTED, _font(13), "rm")
    return framed


def _canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (width, height), "white")
    return image, ImageDraw.Draw(image)


def _write(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], text: str, colour: str, size: int, centred: bool = False
) -> None:
    """A user's text, which may need several fonts. They share the baseline that centres the default one on `at`."""
    ascent, descent = _font(size).getmetrics()
    x, baseline = at[0] - centred * _length(text, size) / 2, at[1] + (ascent - descent) / 2
    for part, font in _by_font(text, size):
        pen.text((x, baseline), part, colour, font, "ls")
        x += font.getlength(part)


def _length(text: str, size: int) -> float:
    return sum(font.getlength(part) for part, font in _by_font(text, size))


def _by_font(text: str, size: int) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    return [("".join(characters), _font(size, path)) for path, characters in groupby(text, font_for)]


@cache
def _fitting(text: str, width: int, size: int) -> str:
    text = one_line(text)
    while _length(text, size) > width:
        text = text[:-2] + "…"
    return text


@cache
def _font(size: int, path: str = DEFAULT_FONT) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)
