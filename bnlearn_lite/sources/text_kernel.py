"""Compiled coding of a column of text, in half the time of Arrow's general `dictionary_encode`."""

import numpy as np
import pyarrow as pa
from numpy import uint64

from ..compiled import entry, inlined, inner
from ..compiled.intrinsics import word_at

SLOT_BITS = 11
MOST_TEXTS = 1 << 9
WORD = uint64(8)  # bytes. Unsigned indices spare a check for negative ones
FIRST, LAST, SIZE, START = range(4)  # of a text already met; the first two are words
# By a text's size, up to a byte past a word: what to keep of its words. A branch would often be mispredicted.
FIRST_MASKS = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(10)], uint64)
LAST_MASKS = np.array([(1 << 64) - 1 if size > 8 else 0 for size in range(10)], uint64)
MIXER = uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


def code_texts(array: pa.Array, offsets: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """The distinct texts and each cell's position among them, unless the texts are too many."""
    validity, _, content = array.buffers()
    if content is None or content.size < WORD:
        return None
    letters = np.frombuffer(content, np.uint8)
    codes, met = np.empty(len(array), np.intp), np.empty((4, MOST_TEXTS), uint64)
    found = _code(offsets, letters, np.empty(1 << SLOT_BITS, np.uint16), met, codes)
    if found < 0:
        return None
    if array.null_count:
        bits = np.frombuffer(validity, np.uint8)[array.offset // 8 :]
        valid = np.unpackbits(bits, count=array.offset % 8 + len(array), bitorder="little")[array.offset % 8 :]
        codes |= valid.view(np.int8) - 1
    spans = zip(met[START, :found].tolist(), met[SIZE, :found].tolist(), strict=True)
    return [letters[start : start + size].tobytes().decode(errors="replace") for start, size in spans], codes


@inner
def _middles_differ(letters: np.ndarray, start: int, other_start: int, size: int) -> bool:
    """Of two texts of one size: the words between the first and the last."""
    at = WORD
    while at + WORD < size and word_at(letters, start + at) == word_at(letters, other_start + at):
        at += WORD
    return bool(at + WORD < size)


@inlined
def _code_cells(
    long: bool, offsets: np.ndarray, letters: np.ndarray, slots: np.ndarray, met: np.ndarray, codes: np.ndarray
) -> int:
    """`slots` is a hash table of codes, where MOST_TEXTS marks an empty place. Only `long` takes over a word."""
    for slot in range(len(slots)):
        slots[slot] = MOST_TEXTS
    firsts, lasts, sizes, starts = met[FIRST], met[LAST], met[SIZE], met[START]
    found, last_start = 0, uint64(len(letters)) - WORD
    for row in range(len(codes)):
        start, end = uint64(offsets[uint64(row)]), uint64(offsets[uint64(row + 1)])
        size, last = end - start, uint64(0)
        if size > WORD and not long:
            return -1
        if start <= last_start:
            first = word_at(letters, start)
        else:
            first = word_at(letters, last_start) >> (uint64(8) * (start - last_start) & uint64(63))
        mask = min(size, WORD + uint64(1)) if long else size
        first &= FIRST_MASKS[mask]
        key = first
        if long:
            last, at = word_at(letters, max(end, WORD) - WORD) & LAST_MASKS[mask], WORD
            key += last * uint64(31)
            while at + WORD < size:
                key, at = key * MIXER + word_at(letters, start + at), at + WORD
        place = (key * MIXER) >> uint64(64 - SLOT_BITS)
        code = slots[place]
        while (
            code == MOST_TEXTS
            or firsts[code] != first
            or sizes[code] != size
            or (long and (lasts[code] != last or _middles_differ(letters, start, starts[code], size)))
        ):
            if code != MOST_TEXTS:
                place = (place + uint64(1)) & uint64(len(slots) - 1)
            elif found == MOST_TEXTS:
                return -1
            else:
                slots[place], firsts[found], lasts[found], sizes[found], starts[found] = found, first, last, size, start
                found += 1
            code = slots[place]
        codes[row] = code
    return found


@entry
def _code(offsets: np.ndarray, letters: np.ndarray, slots: np.ndarray, met: np.ndarray, codes: np.ndarray) -> int:
    """The number of distinct texts, or −1. The loop is compiled twice, since texts of one word take half the time."""
    found = _code_cells(False, offsets, letters, slots, met, codes)
    return found if found >= 0 else _code_cells(True, offsets, letters, slots, met, codes)
