"""Tables' cells as sums of effects: of each subset of a family, and smooth along ordered states."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from scipy import sparse

from ..data.statistics import Family
from ..data.variables import Variable
from .cells import FLOAT, ordered_states

KNOTS = 5


def basis(variables: Mapping[str, Variable], families: Sequence[Family]) -> sparse.csr_array:
    """A row for each cell of each family, and a column for each effect: the Kronecker products of the members' own."""
    axes = {name: _axis(variables[name].size, ordered_states(variables[name])) for *_, name in families}
    all_columns, all_values, lengths, width = [], [], [], 0
    for first, *others in families:
        columns, values, effects = axes[first]
        for own_columns, own_values, own_effects in map(axes.__getitem__, others):
            cells = len(columns) * len(own_columns)
            columns = (columns[:, None, :, None] * own_effects + own_columns[:, None]).reshape(cells, -1)
            values = (values[:, None, :, None] * own_values[:, None]).reshape(cells, -1)
            effects *= own_effects
        all_columns.append(columns.ravel() + width)
        all_values.append(values.ravel())
        lengths.append(np.full(len(columns), columns.shape[1]))
        width += effects
    ends = np.append(0, np.concatenate(lengths).cumsum()).astype(np.int32)
    matrix = sparse.csr_array((np.concatenate(all_values), np.concatenate(all_columns), ends), (len(ends) - 1, width))
    matrix.eliminate_zeros()
    return matrix


@lru_cache(maxsize=256)
def _axis(size: int, ordered: int) -> tuple[np.ndarray, np.ndarray, int]:
    """By state, the effects that it has and how much of each, padded with zeros; and the number of effects.

    All states have a constant. An ordered one has a slope and the two nearest knots, and any other its own effect.
    """
    knots = min(KNOTS, ordered)
    shared = 2 + knots if ordered else 1
    columns, values = np.zeros((size, 4 if ordered else 2), np.int32), np.zeros((size, 4 if ordered else 2), FLOAT)
    values[:, 0] = 1
    columns[ordered:, 1], values[ordered:, 1] = shared + np.arange(size - ordered), 0.7
    if ordered:
        place = _places(ordered)
        below = np.minimum(np.floor(place * (knots - 1)), knots - 2)
        past = place * (knots - 1) - below
        columns[:ordered, 1:] = np.column_stack([np.ones(ordered), 2 + below, 3 + below])
        values[:ordered, 1:] = np.column_stack([1.5 * (2 * place - 1), 0.5 * (1 - past), 0.5 * past])
    return columns, values, shared + size - ordered


def _places(states: int) -> np.ndarray:
    """From 0 to 1, spaced as a bell curve's quantiles are, since a column's outer intervals are mostly its widest."""
    scores = np.array([NormalDist().inv_cdf((state + 0.5) / states) for state in range(states)])
    return (scores - scores[0]) / (scores[-1] - scores[0])
