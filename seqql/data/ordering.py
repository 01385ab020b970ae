"""Sorting rows by several integer keys."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

STEP_SAMPLE = 1000


def sorted_keys(keys: Sequence[NDArray[Any]]) -> tuple[list[NDArray[Any]], Callable[[], NDArray[np.int32]]]:
    """The keys in their `stable_order`, and a way to get that order.

    Keys that fit in one word together are sorted as such. That spares fetching each of them from all over memory.
    """
    ranges = [_Range.of(key) for key in keys]
    if sum(each.bits for each in ranges) >= 64:
        order = stable_order(keys)
        return [key[order] for key in keys], lambda: order
    words = np.zeros(len(keys[0]), np.int64)
    for key, (least, step, bits) in zip(keys, ranges, strict=True):
        words <<= bits
        words += (key - least) // step
    rest, unpacked = np.sort(words), []
    for key, (least, step, bits) in zip(keys[::-1], ranges[::-1], strict=True):
        unpacked.append((rest & (1 << bits) - 1).astype(key.dtype, copy=False) * step + least)
        rest >>= bits
    return unpacked[::-1], lambda: stable_order([words])


class _Range(NamedTuple):
    """Each value is `least + step * n`, for an n of so many bits. Timestamps are mostly whole seconds."""

    least: int
    step: int
    bits: int

    @classmethod
    def of(cls, key: NDArray[Any]) -> _Range:
        least, most = (int(key.min()), int(key.max())) if len(key) else (0, 0)
        if most - least > np.iinfo(key.dtype).max:
            return cls(least, 1, 64)
        step = int(np.gcd.reduce(key[:STEP_SAMPLE] - least)) or 1
        if step > 1 and ((key - least) // step * step != key - least).any():
            step = 1
        return cls(least, step, ((most - least) // step).bit_length())


def stable_order(keys: Sequence[NDArray[Any]]) -> NDArray[np.int32]:
    """The order that sorts by the first key, then the second, and so on, and keeps ties as they are.

    numpy sorts plain integers many times faster than it argsorts. So each pass packs as many of the keys' bits as fit
    above a row's position and sorts those words, from the least significant bits to the most.
    """
    count = len(keys[0])
    order = np.arange(count, dtype=np.int32)
    if _is_sorted(keys):
        return order
    position_bits = count.bit_length()
    for number, digit in enumerate(_digits(keys, 64 - position_bits)):
        words = digit[order] if number else digit
        words <<= np.uint64(position_bits)
        words |= np.arange(count, dtype=np.uint32)
        words.sort()
        words &= np.uint64((1 << position_bits) - 1)
        order = order[words.view(np.int64)] if number else words.astype(np.int32)
    return order


def starts_run(key: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each value is the first, or differs from the one before it."""
    starts = np.ones(len(key), np.bool_)
    np.not_equal(key[1:], key[:-1], out=starts[1:])
    return starts


def offsets(starts: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The position of each run, and then the end."""
    return np.flatnonzero(np.append(starts, True)).astype(np.int32)


def positions_in_runs(run_start: NDArray[Any]) -> NDArray[np.int64]:
    """1, 2, 3, ... within each run."""
    return np.arange(1, run_start[-1] + 1, dtype=np.int64) - np.repeat(run_start[:-1], np.diff(run_start))


def _is_sorted(keys: Sequence[NDArray[Any]]) -> bool:
    tied = np.ones(max(len(keys[0]) - 1, 0), np.bool_)
    for key in keys:
        if (tied & (key[1:] < key[:-1])).any():
            return False
        tied &= key[1:] == key[:-1]
    return True


def _digits(keys: Sequence[NDArray[Any]], width: int) -> Iterator[NDArray[np.uint64]]:
    """All the keys' bits side by side, cut into digits of `width` bits, the least significant first."""
    digit, used = np.zeros(len(keys[0]), np.uint64), 0
    for key in reversed(keys):
        bits = np.subtract(key, key.min(), dtype=np.int64).view(np.uint64)
        left = int(bits.max()).bit_length()
        while left:
            taken = min(left, width - used)
            digit |= bits << np.uint64(used)  # bits past the digit's width fall off when the position is packed in
            used, left = used + taken, left - taken
            if left:
                bits >>= np.uint64(taken)
            if used == width:
                yield digit
                digit, used = np.zeros(len(key), np.uint64), 0
    if used:
        yield digit
