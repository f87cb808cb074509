"""What one arm needs of the memory. Bytes are keyed by what a user would lower, in the words of a refusal."""

from typing import NamedTuple


class Needs(NamedTuple):
    state: dict[str, int]  # what a saved run holds, and so what a copy of it takes
    lasting: dict[str, int]  # what else it keeps, such as its environments
    passing: dict[str, int]  # what an update or a measurement takes while it lasts. Arms take their turns
    moment: int  # one checkpoint of the timeline
    workers: int = 0  # its worker processes, while it has them
