"""Patterns as text, built in bulk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from seqql.kernel import Ints, helper, int64, kernel, uint32, uint64
from seqql.results.columns import Texts
from seqql.results.patterns.store import KIND_BITS, Patterns

WORD = 8  # bytes


def sequence_texts(patterns: Patterns, names: Texts) -> Texts:
    """`a -> (b, c)`"""
    starts = patterns.starts_element
    ends = np.roll(starts, -1)
    before = starts.view(np.uint8) + (starts & ~ends)
    before[patterns.offsets[:-1]] += 2
    after = np.where(ends & ~starts, np.uint8(5), np.uint8(3))
    return _joined(patterns, names, [", ", " -> ", " -> (", "", "(", ")"], before, after)


def multiset_texts(patterns: Patterns, names: Texts) -> Texts:
    """`a & a & b`"""
    before = np.ones(len(patterns.items), np.int32)
    before[patterns.offsets[:-1]] = 0
    return _joined(patterns, names, ["", " & "], before, np.zeros_like(before))


def spmf_texts(patterns: Patterns, words: Texts) -> Texts:
    """`a b -1 c -1`, and then each pattern's last item, which stands for the rest of its line."""
    before = patterns.starts_element.astype(np.uint8)
    before[patterns.offsets[:-1]] = 2
    return _joined(patterns, words, [" ", " -1 ", ""], before, np.full_like(before, 2))


def graph_texts(patterns: Patterns, names: Texts, pieces: Sequence[str]) -> Texts:
    """Each pattern's events, set between the pieces of a printed graph."""
    nodes = len(pieces) - 1
    before = np.tile(np.arange(nodes), len(patterns))
    return _joined(patterns, names, [*pieces, ""], before, np.where(before == nodes - 1, nodes, nodes + 1))


def _joined(patterns: Patterns, names: Texts, marks: Sequence[str], before: Ints, after: Ints) -> Texts:
    """Each item prints as `marks[before]`, its event's name and `marks[after]`."""
    punctuation = Texts.of(marks)
    piece_start = np.concatenate([punctuation.offsets[:-1], names.offsets + punctuation.offsets[-1]])
    alphabet = np.concatenate([punctuation.data, names.data, np.zeros(WORD, np.uint8)])
    marking = before.astype(np.uint16), after.astype(np.uint16), len(marks)
    offsets, text = _join(patterns.offsets, patterns.items, *marking, piece_start, alphabet)
    return Texts(offsets, text[: offsets[-1]])


@kernel
def _join(
    row_start: Ints, items: Ints, before: Ints, after: Ints, first_name: int, piece_start: Ints, alphabet: Ints
) -> tuple[Ints, Ints]:
    size = WORD
    for at in range(len(items)):
        for piece in (uint32(before[at]), uint32(first_name + (items[at] >> KIND_BITS)), uint32(after[at])):
            size += piece_start[piece + 1] - piece_start[piece]
    offsets, text = np.zeros(len(row_start), np.int64), np.empty(size, np.uint8)
    written = 0
    for row in range(len(row_start) - 1):
        for at in range(uint64(row_start[row]), uint64(row_start[row + 1])):
            written = _append(piece_start, alphabet, uint32(before[at]), text, written)
            written = _append(piece_start, alphabet, uint32(first_name + (items[at] >> KIND_BITS)), text, written)
            written = _append(piece_start, alphabet, uint32(after[at]), text, written)
        offsets[row + 1] = written
    return offsets, text


@helper
def _append(piece_start: Ints, alphabet: Ints, piece: int, text: Ints, written: int) -> int:
    """Copy whole words, which compile to single moves. The next piece overwrites what the last word has too much."""
    begin, size, copied = piece_start[piece], piece_start[piece + 1] - piece_start[piece], 0
    while True:
        word = 0
        for byte in range(WORD):
            word |= int64(alphabet[uint64(begin + copied + byte)]) << 8 * byte
        for byte in range(WORD):
            text[uint64(written + copied + byte)] = word >> 8 * byte & 0xFF
        copied += WORD
        if copied >= size:
            return written + size
