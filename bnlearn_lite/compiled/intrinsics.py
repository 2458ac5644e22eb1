"""Machine operations that numba does not offer: on bits, and on memory that threads share."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """Of an element of a contiguous array, whose numba type is `kind`."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


@intrinsic
def word_at(typing: Any, letters: Any, at: Any) -> Any:
    """The eight bytes from this place on, as one number."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.bitcast(address(context, builder, letters, *arguments), ir.IntType(64).as_pointer())
        return builder.load(place, align=1)

    return types.uint64(letters, types.uint64), emit


@intrinsic
def count_bits(typing: Any, totals: Any, words: Any, rows: Any) -> Any:
    """`totals[b]` += how many of `words[rows]` have bit b set. At most 255 rows, since a byte counts each bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, patterns, listed = arguments
        bits, tallies, floats = (ir.VectorType(kind, 64) for kind in (ir.IntType(1), ir.IntType(8), ir.DoubleType()))
        tally = cgutils.alloca_once_value(builder, ir.Constant(tallies, None))
        with cgutils.for_range(builder, context.make_array(rows)(context, builder, listed).nitems) as loop:
            row = builder.load(address(context, builder, rows, listed, loop.index))
            word = builder.load(address(context, builder, words, patterns, row))
            builder.store(builder.sub(builder.load(tally), builder.sext(builder.bitcast(word, bits), tallies)), tally)
        target = builder.bitcast(address(context, builder, totals, sums, cgutils.intp_t(0)), floats.as_pointer())
        added = builder.fadd(builder.load(target, align=8), builder.uitofp(builder.load(tally), floats))
        builder.store(added, target, align=8)

    return types.void(totals, words, rows), emit


@intrinsic
def atomic_load(typing: Any, array: Any, at: Any) -> Any:
    """`array[at]`, and sight of all that its writer wrote before it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(address(context, builder, array, *arguments), "acquire", 8)

    return types.int64(array, types.int64), emit


@intrinsic
def atomic_add(typing: Any, array: Any, at: Any, amount: Any) -> Any:
    """`array[at] += amount` in one step, giving the earlier value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", address(context, builder, array, *arguments[:2]), arguments[2], "acq_rel")

    return types.int64(array, types.int64, types.int64), emit


@intrinsic
def atomic_claim(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """Set `array[at]` if it is zero, in one step, giving the earlier value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place, zero = address(context, builder, array, *arguments[:2]), ir.IntType(64)(0)
        return builder.extract_value(builder.cmpxchg(place, zero, arguments[2], "acq_rel", "acquire"), 0)

    return types.int64(array, types.int64, types.int64), emit
