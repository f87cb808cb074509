"""The transition table of an MDP that a user wrote out."""

from dataclasses import replace

import numpy as np

from rlcore.core.mdp import Edge, Mdp
from rlcore.envs.table import Outcome, Table

TIME_LIMIT = 100  # steps, where an episode might never end


def mdp_table(mdp: Mdp) -> tuple[Table, int | None]:
    """Its dynamics, and a time limit unless an episode can end from everywhere."""
    states, actions, choices, acting = mdp.states, mdp.actions, mdp.choices, mdp.acting

    def outcomes(edges: list[Edge]) -> list[Outcome]:
        total = sum(edge.probability for edge in edges)
        return [
            Outcome(edge.probability / total, states.index(edge.next_state), edge.reward, edge.next_state not in acting)
            for edge in edges
        ]

    def options(state: str) -> list[list[Outcome]]:
        """Gymnasium's action space is the same everywhere, so a masked action behaves as the state's first."""
        own = [choices.get((state, action)) for action in actions]
        return [outcomes(edges or next(filter(None, own))) for edges in own]

    listed = [options(state) if state in acting else [] for state in states]
    legal = np.array([[(state, action) in choices or state not in acting for action in actions] for state in states])
    starts = [states.index(state) for state in acting]
    table = replace(Table.from_lists(listed, {starts[0]: 1.0}), legal=legal)
    if not table.reachable[starts].all():
        table = replace(Table.from_lists(listed, dict.fromkeys(starts, 1 / len(starts))), legal=legal)
    return table, None if table.can_end(legal.astype(float))[starts].all() else TIME_LIMIT
