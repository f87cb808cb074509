"""The transition table of Blackjack-v1: an infinite deck, and a natural that wins unless the dealer has one."""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np

from rlcore.envs.table import Outcome, Table

SHAPE = (32, 11, 2)  # the player's sum, the dealer's card, a usable ace
_CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}

Hand = tuple[int, bool]  # its sum, and whether an ace in it counts as 11


@cache
def blackjack_table() -> Table:
    observation = list(range(np.prod(SHAPE)))
    choices: list[list[list[Outcome]]] = [[] for _ in observation]
    for total, showing, soft in product(range(4, 22), _CARDS, (False, True)):
        if total >= 12 or not soft:
            choices[_state((total, soft), showing)] = [_stick(total, showing), _hit((total, soft), showing)]

    start: defaultdict[int, float] = defaultdict(float)
    for showing in _CARDS:
        # A natural looks like any soft 21 but wins more often, so it is a state of its own.
        natural, look_alike = len(choices), _state((21, True), showing)
        dealer_natural = {1: _CARDS[10], 10: _CARDS[1]}.get(showing, 0.0)
        stick = [Outcome(1 - dealer_natural, natural, 1.0, True), Outcome(dealer_natural, natural, 0.0, True)]
        choices.append([stick, _hit((21, True), showing)])
        observation.append(look_alike)
        for first, second in product(_CARDS, repeat=2):
            state = _state(_add(_add((0, False), first), second), showing)
            start[natural if state == look_alike else state] += _CARDS[showing] * _CARDS[first] * _CARDS[second]
    return Table.from_lists(choices, start, observation)


def _state(hand: Hand, showing: int) -> int:
    return int(np.ravel_multi_index((hand[0], showing, int(hand[1])), SHAPE))


def _add(hand: Hand, card: int) -> Hand:
    total, soft = hand
    hard = total - 10 * soft + card
    usable = (soft or card == 1) and hard <= 11
    return hard + 10 * usable, usable


def _hit(hand: Hand, showing: int) -> list[Outcome]:
    hands = [(probability, _add(hand, card)) for card, probability in _CARDS.items()]
    return [Outcome(probability, _state(new, showing), -float(new[0] > 21), new[0] > 21) for probability, new in hands]


def _stick(total: int, showing: int) -> list[Outcome]:
    results: defaultdict[float, float] = defaultdict(float)
    for score, probability in _dealer_scores(_add((0, False), showing)).items():
        results[float(np.sign(total - score))] += probability
    return [
        Outcome(probability, _state((total, False), showing), reward, True) for reward, probability in results.items()
    ]


@cache
def _dealer_scores(hand: Hand) -> dict[int, float]:
    """The dealer draws to 17. A bust scores 0."""
    if hand[0] >= 17:
        return {hand[0] if hand[0] <= 21 else 0: 1.0}
    scores: defaultdict[int, float] = defaultdict(float)
    for card, probability in _CARDS.items():
        for score, later in _dealer_scores(_add(hand, card)).items():
            scores[score] += probability * later
    return scores
