"""The sub-screens that are fitted."""

from typing import NamedTuple


class Shares(NamedTuple):
    """A sub-screen's shares of the cell lines, the drugs and the pairs between them."""

    cells: float
    drugs: float
    pairs: float


#: A grid's sizes number these from 1, so the last size is the whole training set.
SUB_SCREENS = (
    Shares(1 / 8, 1, 1),
    Shares(1, 1 / 8, 1),
    Shares(1, 1, 1 / 8),
    Shares(1 / 2, 1 / 2, 1 / 2),
    Shares(1 / 4, 1, 1),
    Shares(1, 1 / 4, 1),
    Shares(1, 1, 1 / 4),
    Shares(1 / 2, 1 / 2, 1),
    Shares(1 / 2, 1, 1 / 2),
    Shares(1, 1 / 2, 1 / 2),
    Shares(1 / 2, 1, 1),
    Shares(1, 1 / 2, 1),
    Shares(1, 1, 1 / 2),
    Shares(1, 1, 1),
)
WHOLE = len(SUB_SCREENS)
