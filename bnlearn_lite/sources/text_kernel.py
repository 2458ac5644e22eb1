"""Compiled coding of a long column that holds a few short texts, several times as fast as Arrow's general one."""

import numpy as np
import pyarrow as pa
from numpy import uint64

from ..compiled import entry

SLOT_BITS = 11
MOST_TEXTS = 1 << 9
MOST_BYTES = 16  # a text this short is known by its length and its first and last eight bytes
SLOT = np.dtype([(field, uint64) for field in ("first", "last", "length", "code")], align=True)  # of the hash table
MASKS = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(MOST_BYTES + 1)], uint64)  # keep so many bytes


def code_texts(array: pa.Array, offsets: np.ndarray) -> tuple[list[str], np.ndarray] | None:
    """The distinct texts and each cell's position among them, unless the texts are too many or too long."""
    content = array.buffers()[2]
    if content is None or content.size < 8:
        return None
    words = np.ndarray((content.size - 7,), "<u8", content, strides=(1,))  # the eight bytes from each place on
    codes, examples = np.empty(len(array), np.intp), np.empty(MOST_TEXTS, np.intp)
    slots = np.zeros(1 << SLOT_BITS, SLOT)
    slots["length"] = MOST_BYTES + 1  # marks an empty one
    found = _code(offsets, words, slots, codes, examples)
    if found < 0:
        return None
    if array.null_count:
        bits = np.frombuffer(array.buffers()[0], np.uint8)[array.offset // 8 :]
        valid = np.unpackbits(bits, count=array.offset % 8 + len(array), bitorder="little")[array.offset % 8 :]
        codes |= valid.view(np.int8) - 1
    spans = ((int(offsets[row]), int(offsets[row + 1])) for row in examples[:found])
    return [content[start:end].to_pybytes().decode(errors="replace") for start, end in spans], codes


@entry
def _code(offsets: np.ndarray, words: np.ndarray, slots: np.ndarray, codes: np.ndarray, examples: np.ndarray) -> int:
    found, last_word = 0, uint64(len(words) - 1)
    for row in range(len(codes)):
        start, end = uint64(offsets[uint64(row)]), uint64(offsets[uint64(row + 1)])
        size = end - start
        if size > MOST_BYTES:
            return -1
        place = min(start, last_word)
        first = (words[place] >> ((uint64(8) * (start - place)) & uint64(63))) & MASKS[size]
        last = words[max(end, uint64(8)) - uint64(8)] & MASKS[(size + uint64(7)) >> uint64(4) << uint64(3)]
        slot = ((first + last * uint64(31)) * uint64(0x9E3779B97F4A7C15)) >> uint64(64 - SLOT_BITS)
        while (slots[slot].first != first) | (slots[slot].last != last) | (slots[slot].length != size):
            if slots[slot].length <= MOST_BYTES:
                slot = (slot + uint64(1)) & uint64(len(slots) - 1)
            elif found == MOST_TEXTS:
                return -1
            else:
                new = slots[slot]
                new.first, new.last, new.length, new.code = first, last, size, uint64(found)
                examples[found] = row
                found += 1
        codes[row] = slots[slot].code
    return found
