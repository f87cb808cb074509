"""An MDP as the textbook draws one: a circle for each state, a dot for each action, and arrows for transitions."""

from collections import defaultdict
from typing import Any

import numpy as np

from rlcore.core.mdp import Mdp

_TO_ACTION, _TO_OUTCOME = 1.0, 1.3  # the preferred lengths of edges


def graph_layout(mdp: Mdp) -> dict[str, Any]:
    import networkx as nx  # imported late: it is slow to load and seldom needed

    states, actions = mdp.states, mdp.actions
    acting, choices = dict(zip(states, mdp.acting.tolist(), strict=True)), defaultdict(list)
    for edge in mdp.edges:
        if acting[edge.state]:
            choices[edge.state, edge.action].append(edge)
    graph = nx.Graph()
    graph.add_nodes_from(states)
    for pair, edges in choices.items():
        graph.add_edges_from([(pair, edge.next_state) for edge in edges], weight=_TO_OUTCOME)
        graph.add_edge(pair[0], pair, weight=_TO_ACTION)
    for part in list(nx.connected_components(graph))[1:]:
        graph.add_edge(states[0], next(node for node in graph if node in part), weight=3 * _TO_OUTCOME)
    places = dict(zip(graph, _landscape(np.array(list(nx.kamada_kawai_layout(graph).values()))), strict=True))
    return {
        "kind": "graph",
        "labels": states,
        "actions": actions,
        "states": [{"at": places[state], "ends": not acting[state]} for state in states],
        "choices": [
            {
                "at": places[state, action],
                "state": states.index(state),
                "action": actions.index(action),
                "outcomes": [
                    {"next": states.index(edge.next_state), "probability": edge.probability, "reward": edge.reward}
                    for edge in edges
                    if edge.probability
                ],
            }
            for (state, action), edges in choices.items()
        ],
    }


def _landscape(points: np.ndarray) -> list[list[float]]:
    """Rotated so that it is wider than high with the first point at the upper left, and scaled to 0 … 1."""
    points = points - points.mean(axis=0)
    points = points @ np.linalg.svd(points)[2].T
    points *= np.where(points[0] > 0, -1, 1)
    low, high = points.min(axis=0), points.max(axis=0)
    return (0.5 + (points - (low + high) / 2) / np.maximum(high - low, (high - low).max() / 4)).tolist()
