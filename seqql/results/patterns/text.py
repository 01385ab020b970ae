"""Patterns as text, built in bulk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from seqql.kernel import Ints, helper, int64, kernel
from seqql.results.columns import Texts
from seqql.results.patterns.store import KIND_BITS, Patterns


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


def graph_texts(patterns: Patterns, names: Texts, pieces: Sequence[str]) -> Texts:
    """Each pattern's events, set between the pieces of a printed graph."""
    nodes = len(pieces) - 1
    before = np.tile(np.arange(nodes), len(patterns))
    return _joined(patterns, names, [*pieces, ""], before, np.where(before == nodes - 1, nodes, nodes + 1))


def _joined(patterns: Patterns, names: Texts, marks: Sequence[str], before: Ints, after: Ints) -> Texts:
    """Each item prints as `marks[before]`, its event's name and `marks[after]`."""
    punctuation = Texts.of(marks)
    piece_start = np.concatenate([punctuation.offsets[:-1], names.offsets + punctuation.offsets[-1]])
    pieces = np.empty((len(patterns.items), 3), np.uint32)
    pieces[:, 0], pieces[:, 1], pieces[:, 2] = before, (patterns.items >> KIND_BITS) + len(marks), after
    alphabet = np.concatenate([punctuation.data, names.data])
    return Texts(*_join(patterns.offsets * 3, pieces.ravel(), piece_start.astype(np.uint64), alphabet))


@kernel
def _join(row_start: Ints, pieces: Ints, piece_start: Ints, alphabet: Ints) -> tuple[Ints, Ints]:
    size = 0
    for piece in pieces:
        size += int64(piece_start[piece + 1] - piece_start[piece])
    offsets = np.empty(len(row_start), np.int64)
    text = np.empty(size, np.uint8)
    _write_pieces(row_start, pieces, piece_start, alphabet, offsets, text)
    return offsets, text


@helper
def _write_pieces(row_start: Ints, pieces: Ints, piece_start: Ints, alphabet: Ints, offsets: Ints, text: Ints) -> None:
    written = np.uint64(0)
    offsets[0] = 0
    for row in range(len(row_start) - 1):
        for at in range(row_start[row], row_start[row + 1]):
            letter, end = piece_start[pieces[at]], piece_start[pieces[at] + 1]
            while letter != end:
                text[written] = alphabet[letter]
                written += np.uint64(1)
                letter += np.uint64(1)
        offsets[row + 1] = written
