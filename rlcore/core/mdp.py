"""A small Markov decision process (MDP), with every transition written out."""

import re
import unicodedata
from collections import defaultdict
from itertools import combinations
from typing import Annotated, Self

from pydantic import Field, model_validator

from rlcore.core.grid import Reward
from rlcore.core.model import Model

MAX_STATES, MAX_ACTIONS, MAX_EDGES = 30, 30, 1000
_ROUNDING = 0.011  # three times 0.33 is meant as 1

Name = Annotated[str, Field(min_length=1, max_length=40)]


class Edge(Model):
    state: Name
    action: Name
    next_state: Name
    probability: float = Field(ge=0, le=1)
    reward: Reward


class Mdp(Model):
    """States and actions are numbered as `states` and `actions` list them."""

    edges: tuple[Edge, ...] = Field(min_length=1, max_length=MAX_EDGES)

    def __str__(self) -> str:
        return "your MDP"

    @property
    def states(self) -> list[str]:
        """Those with edges first, each kind in order of appearance."""
        return list(dict.fromkeys([edge.state for edge in self.edges] + [edge.next_state for edge in self.edges]))

    @property
    def actions(self) -> list[str]:
        return list(dict.fromkeys(edge.action for edge in self.edges))

    @property
    def choices(self) -> dict[tuple[str, str], list[Edge]]:
        """The edges of each state and action."""
        grouped = defaultdict(list)
        for edge in self.edges:
            grouped[edge.state, edge.action].append(edge)
        return dict(grouped)

    @property
    def acting(self) -> list[str]:
        """The states that are not terminal. A terminal one has no edges, or only loops that pay nothing."""
        moving = [edge for edge in self.edges if edge.probability and (edge.reward or edge.next_state != edge.state)]
        return list(dict.fromkeys(edge.state for edge in moving))

    @model_validator(mode="after")
    def sound(self) -> Self:
        for kind, names, limit in (("states", self.states, MAX_STATES), ("actions", self.actions, MAX_ACTIONS)):
            if len(names) > limit:
                raise ValueError(f"This MDP has {len(names)} {kind}; the limit is {limit}.")
            for first, second in combinations(names, 2):
                if _plainly(first) == _plainly(second):
                    raise ValueError(
                        f"The {kind} {first!r} and {second!r} may be one. Write them alike, or rename one."
                    )
        if not self.acting:
            raise ValueError("Nothing happens in this MDP: every state stays as it is, and pays nothing.")
        for (state, action), edges in self.choices.items():
            if abs((total := sum(edge.probability for edge in edges)) - 1) > _ROUNDING:
                raise ValueError(f"The probabilities of {action!r} in state {state!r} add up to {total:g}, not 1.")
        return self


def _plainly(name: str) -> str:
    """Without what is easily overlooked: letter case, spacing, invisible letters, a full stop, the .0 of 2.0."""
    visible = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", name).split())))
    return re.sub(r"^(\d+)[.,]0+$", r"\1", visible.casefold().rstrip("."))
