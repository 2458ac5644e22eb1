"""The compiled kernel, which runs a program on 32 rows at a time. `work[slot]` is one cell of a factor."""

from typing import NamedTuple

import numpy as np
from numpy import uint32

from ..compiled import allocating, inlined, inner
from ..compiled.lanes import LANES, add_scaled, allows, load, spread, store

LOOKUP, TABULATED, FINDING, PRODUCT, BY_CONSTANT = range(5)  # TABULATED is a lookup among the constants
KIND, SLOT, CELLS, COUNT, INDEX, LEFT_GAP, RIGHT_GAP = range(7)  # the fields of a step
# COUNT is a lookup's indexed variables, or the terms of a sum. At INDEX stand, for a lookup, each cell's place in
# the tables and then (column, stride) pairs; for a finding, its column; for a product, each cell's two first inputs.
# The gaps lead from one term's inputs to the next.
SPREAD = 1e-100  # after rescaling, the least that a positive entry may be

Code = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # steps, indices, rescales, tables, constants


class Block(NamedTuple):
    """The 32 rows in hand."""

    codes: np.ndarray
    starts: np.ndarray  # of each column, among the codes
    first: int  # row


@inlined
def _find_shifts(indices: np.ndarray, start: int, count: int, block: Block, shifts: np.ndarray) -> None:
    for lane in range(LANES):
        shifts[lane] = 0
    for term in range(start, start + 2 * count, 2):
        column, stride = indices[uint32(term)], indices[uint32(term + 1)]
        add_scaled(block.codes, block.starts[uint32(column)] + block.first, stride, shifts)


@inner
def _rescale(work: np.ndarray, slot: int, cells: int, log_scales: np.ndarray) -> None:
    for lane in range(LANES):
        top, least = 0.0, np.inf
        for cell in range(slot, slot + cells):
            if work[cell, lane] > 0:
                top, least = max(top, work[cell, lane]), min(least, work[cell, lane])
        work[slot + cells, lane] = top = top if top > 0 else 1.0
        log_scales[lane] += np.log(top) if least >= top * SPREAD else np.nan
        for cell in range(slot, slot + cells):
            work[cell, lane] /= top


@inlined
def _forward(code: Code, block: Block, shifts: np.ndarray, work: np.ndarray, log_scales: np.ndarray) -> None:
    steps, indices, rescales, tables, constants = code
    for at in range(len(steps)):
        kind, slot, cells, count = steps[at, KIND], steps[at, SLOT], steps[at, CELLS], steps[at, COUNT]
        index, left_gap, right_gap = steps[at, INDEX], steps[at, LEFT_GAP], steps[at, RIGHT_GAP]
        if kind <= TABULATED:
            _find_shifts(indices, index + cells, count, block, shifts)
            entries = tables if kind == LOOKUP else constants
            for cell in range(cells):
                place, row = indices[index + cell], uint32(slot + cell)
                for lane in range(LANES):
                    work[row, lane] = entries[uint32(place + shifts[lane])]
        elif kind == FINDING:
            for cell in range(cells):
                store(work, slot + cell, allows(block.codes, block.starts[indices[index]] + block.first, cell))
        else:
            for cell in range(cells):
                left, right = indices[uint32(index + 2 * cell)], indices[uint32(index + 2 * cell + 1)]
                total = spread(0.0)
                for _ in range(count):
                    second = load(work, right) if kind == PRODUCT else spread(constants[uint32(right)])
                    total, left, right = total + load(work, left) * second, left + left_gap, right + right_gap
                store(work, slot + cell, total)
        if rescales[at]:
            _rescale(work, slot, cells, log_scales)


@inner
def _backward(
    code: Code, block: Block, shifts: np.ndarray, work: np.ndarray, slopes: np.ndarray, counts: np.ndarray
) -> None:
    """An entry's expected count is its value times the slope of the weighted log evidence with respect to it."""
    steps, indices, rescales, _, _ = code
    for at in range(len(steps) - 1, -1, -1):
        kind, slot, cells, count = steps[at, KIND], steps[at, SLOT], steps[at, CELLS], steps[at, COUNT]
        index, left_gap, right_gap = steps[at, INDEX], steps[at, LEFT_GAP], steps[at, RIGHT_GAP]
        if kind == LOOKUP:
            _find_shifts(indices, index + cells, count, block, shifts)
            for cell in range(cells):
                place, row = indices[index + cell], uint32(slot + cell)
                for lane in range(LANES):
                    counts[uint32(place + shifts[lane])] += work[row, lane] * slopes[row, lane]
        elif kind != FINDING:
            for cell in range(cells):
                if rescales[at]:
                    for lane in range(LANES):
                        live = work[slot + cell, lane] > 0
                        slopes[slot + cell, lane] *= 1 / work[slot + cells, lane] if live else 0.0
                slope = load(slopes, slot + cell)
                for term in range(count):
                    left = indices[index + 2 * cell] + term * left_gap
                    right = indices[index + 2 * cell + 1] + term * right_gap
                    if kind == PRODUCT:
                        store(slopes, left, load(slopes, left) + slope * load(work, right))
                        store(slopes, right, load(slopes, right) + slope * load(work, left))
                    else:  # the only constant in a plan for counts is the one that stands in for a second input
                        store(slopes, left, load(slopes, left) + slope)


@inlined
def _aligned(slots: int) -> np.ndarray:
    """Starts on a cache line, so that no load straddles two."""
    room = np.zeros(slots * LANES + 8)
    skip = (64 - np.int64(room.ctypes.data) % 64) % 64 // 8
    return room[skip : skip + slots * LANES].reshape(slots, LANES)


@allocating
def run(
    code: Code,
    slots: int,
    codes: np.ndarray,
    columns: np.ndarray,
    wants_evidence: bool,
    probabilities: np.ndarray,
    evidence: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    work, slopes = _aligned(slots), _aligned(slots if len(counts) else 0)
    shifts, log_scales, totals, shares = np.empty(LANES, np.int32), np.empty(LANES), np.empty(LANES), np.empty(LANES)
    steps, _, _, _, _ = code
    answer, starts = steps[-1, SLOT], columns * codes.shape[1]
    for first in range(0, codes.shape[1], LANES):
        filled, block = min(LANES, codes.shape[1] - first), Block(codes, starts, first)
        if filled < LANES:  # the last rows, padded out
            padded = np.zeros((len(codes), LANES), codes.dtype)
            for column in columns:
                for lane in range(filled):
                    padded[column, lane] = codes[column, first + lane]
            block = Block(padded, columns * LANES, 0)
        store(log_scales, 0, spread(0.0))
        _forward(code, block, shifts, work, log_scales)
        total = load(work, answer)
        for cell in range(1, len(probabilities)):
            total = total + load(work, answer + cell)
        store(totals, 0, total)
        for cell in range(len(probabilities)):
            store(shares, 0, load(work, answer + cell) / total)
            line = probabilities[cell, first : first + filled]
            for lane in range(filled):
                line[lane] = shares[lane]
        for lane in range(filled):
            evidence[uint32(first + lane)] = log_scales[lane] - (0.0 if totals[lane] else np.inf)
        if wants_evidence:
            for lane in range(filled):
                evidence[first + lane] += np.log(totals[lane])
        if len(counts):
            slopes[:] = 0
            for lane in range(filled):
                if evidence[first + lane] > -np.inf:
                    slopes[answer, lane] = weights[first + lane] / totals[lane]
            _backward(code, block, shifts, work, slopes, counts)
