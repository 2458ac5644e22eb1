"""Compiled counting. Families that overlap share one joint histogram, which is then summed down to each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..compiled import allocating
from .rows import Rows

BLOCK = 2048  # rows whose keys stay in the first-level cache
PACK_CELLS = 1 << 13
OPEN_PACKS = 64  # how far back a family looks for a pack to join, so that packing is linear in the families


class _Families(NamedTuple):
    members: np.ndarray  # of each in turn
    starts: np.ndarray  # among the members
    ends: np.ndarray  # among the counts
    by_pack: np.ndarray
    pack_starts: np.ndarray  # in `by_pack`


def count_dense(rows: Rows, families: Sequence[tuple[str, ...]]) -> list[np.ndarray]:
    position = rows.position
    members = np.array([position[name] for family in families for name in family], np.int64)
    starts = np.cumsum([0, *map(len, families)])
    sizes = np.array([variable.size for variable in rows.variables.values()], np.int64)
    ends = np.concatenate([[0], np.cumsum(np.multiply.reduceat(sizes[members], starts[:-1]))])
    gapped, order = rows.gapped.astype(np.int64), np.argsort(members[starts[1:] - 1], kind="stable")
    pack_of = _pack(sizes + gapped, members, starts, order, min(PACK_CELLS, len(rows) // 24))
    packed = _Families(members, starts, ends, np.argsort(pack_of, kind="stable"), np.cumsum(np.bincount(pack_of + 1)))
    counts = _count(rows.codes, np.empty(0) if rows.weights is None else np.array(rows.weights), sizes, gapped, packed)
    return [counts[start:end] for start, end in pairwise(ends.tolist())]


@allocating
def _pack(spans: np.ndarray, members: np.ndarray, starts: np.ndarray, order: np.ndarray, most: int) -> np.ndarray:
    """Give each family the recent pack that it enlarges least, or a new one. `order` brings a child's together."""
    pack_of = np.empty(len(starts) - 1, np.int64)
    holds = np.zeros((OPEN_PACKS, len(spans)), np.bool_)
    cells = np.ones(OPEN_PACKS, np.int64)
    packs = 0
    for family in order:
        best, least = -1, 0
        for pack in range(max(0, packs - OPEN_PACKS), packs):
            growth = 1
            for member in members[starts[family] : starts[family + 1]]:
                if not holds[pack % OPEN_PACKS, member]:
                    growth *= spans[member]
            if growth * cells[pack % OPEN_PACKS] <= most and (best < 0 or growth < least):
                best, least = pack, growth
        if best < 0:
            best, packs = packs, packs + 1
            holds[best % OPEN_PACKS] = False
            cells[best % OPEN_PACKS] = 1
        pack_of[family] = best
        for member in members[starts[family] : starts[family + 1]]:
            if not holds[best % OPEN_PACKS, member]:
                holds[best % OPEN_PACKS, member] = True
                cells[best % OPEN_PACKS] *= spans[member]
    return pack_of


@allocating
def _histogram(
    codes: np.ndarray, weights: np.ndarray, axes: np.ndarray, spans: np.ndarray, gapped: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    """The joint histogram, first axis fastest. An axis with gaps has an extra cell for them, in front."""
    cells, shift = 1, 0
    for axis in axes:
        shift += gapped[axis] * cells
        cells *= spans[axis]
    joint = np.zeros(cells)
    whole = np.zeros(0 if len(weights) else cells, np.uint32)  # integers add faster where rows repeat a cell
    for first in range(0, codes.shape[1], BLOCK):
        length = min(BLOCK, codes.shape[1] - first)
        for row in range(length):
            keys[row] = shift
        stride = 1
        for axis in axes:
            column = codes[axis, first : first + length]
            for row in range(length):
                keys[row] += column[row] * stride
            stride *= spans[axis]
        if len(weights):
            block = weights[first : first + length]
            for row in range(length):
                joint[keys[row]] += block[row]
        else:
            for row in range(length):
                whole[keys[row]] += 1
    for cell in range(len(whole)):
        joint[cell] = whole[cell]
    return joint


@allocating
def _sum_down(
    joint: np.ndarray, axes: np.ndarray, family: np.ndarray, sizes: np.ndarray, gapped: np.ndarray, counts: np.ndarray
) -> None:
    """Add each cell of the joint histogram to the family's cell; one with a gap in the family maps below zero."""
    target = np.zeros(len(joint), np.int64)
    filled = 1
    for axis in axes:
        stride, running = 0, 1
        for member in family[::-1]:
            if member == axis:
                stride = running
            running *= sizes[member]
        for digit in range(sizes[axis] + gapped[axis] - 1, -1, -1):
            state = digit - gapped[axis]
            step = state * stride if state >= 0 or stride == 0 else -len(counts)
            for cell in range(filled):
                target[digit * filled + cell] = target[cell] + step
        filled *= sizes[axis] + gapped[axis]
    for cell in range(len(joint)):
        if target[cell] >= 0:
            counts[target[cell]] += joint[cell]


@allocating
def _count(
    codes: np.ndarray, weights: np.ndarray, sizes: np.ndarray, gapped: np.ndarray, families: _Families
) -> np.ndarray:
    members, starts, ends, by_pack, pack_starts = families
    spans, counts = sizes + gapped, np.zeros(ends[-1])
    last_pack, axes = np.full(len(sizes), -1), np.empty(len(sizes), np.int64)
    short_keys, long_keys = np.empty(BLOCK, np.uint16), np.empty(BLOCK, np.uint32)
    for pack in range(len(pack_starts) - 1):
        width, cells, packed = 0, 1, by_pack[pack_starts[pack] : pack_starts[pack + 1]]
        for family in packed[::-1]:
            for member in members[starts[family] : starts[family + 1]]:
                if last_pack[member] != pack:
                    last_pack[member], axes[width] = pack, member
                    width, cells = width + 1, cells * spans[member]
        if cells <= 1 << 16:
            joint = _histogram(codes, weights, axes[:width], spans, gapped, short_keys)
        else:
            joint = _histogram(codes, weights, axes[:width], spans, gapped, long_keys)
        for family in packed:
            own = members[starts[family] : starts[family + 1]]
            _sum_down(joint, axes[:width], own, sizes, gapped, counts[ends[family] : ends[family + 1]])
    return counts
