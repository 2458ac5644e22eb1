"""Compiled coding of a long column that holds a few short texts, several times as fast as Arrow's general one."""

import numpy as np
import pyarrow as pa
from numpy import uint64

from ..compiled import entry, inlined
from ..compiled.intrinsics import word_at

SLOT_BITS = 11
MOST_TEXTS = 1 << 9
WORD = 8  # bytes. A text of up to two words is known by its length, its first word and its last
FIRST, LAST, SIZE, START = range(4)  # of a text already met
MASKS = np.array([(1 << 8 * min(size, WORD)) - 1 for size in range(2 * WORD + 1)], uint64)  # keep so many bytes


def code_texts(array: pa.Array, offsets: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """The distinct texts and each cell's position among them, unless the texts are too many or too long."""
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
    spans = zip(*met[SIZE:, :found].tolist(), strict=True)
    return [letters[start : start + size].tobytes().decode(errors="replace") for size, start in spans], codes


@inlined
def _code_up_to(
    words: int, offsets: np.ndarray, letters: np.ndarray, slots: np.ndarray, met: np.ndarray, codes: np.ndarray
) -> int:
    """`slots` is a hash table of codes, where MOST_TEXTS marks an empty place. Unsigned indices spare checks."""
    for slot in range(len(slots)):
        slots[slot] = MOST_TEXTS
    firsts, lasts, sizes, starts = met[FIRST], met[LAST], met[SIZE], met[START]
    found, last_word = 0, uint64(len(letters) - WORD)
    for row in range(len(codes)):
        start, end = uint64(offsets[uint64(row)]), uint64(offsets[uint64(row + 1)])
        size, last = end - start, uint64(0)
        if size > words * WORD:
            return -1
        if start <= last_word:
            first = word_at(letters, start) & MASKS[size]
        else:
            first = word_at(letters, last_word) >> (uint64(8) * (start - last_word) & uint64(63)) & MASKS[size]
        if words > 1:
            last = (
                word_at(letters, max(end, uint64(8)) - uint64(8)) & MASKS[(size + uint64(7)) >> uint64(4) << uint64(3)]
            )
        place = ((first + last * uint64(31)) * uint64(0x9E3779B97F4A7C15)) >> uint64(64 - SLOT_BITS)
        code = slots[place]
        while code == MOST_TEXTS or firsts[code] != first or sizes[code] != size or (words > 1 and lasts[code] != last):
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
    found = _code_up_to(1, offsets, letters, slots, met, codes)
    return found if found >= 0 else _code_up_to(2, offsets, letters, slots, met, codes)
