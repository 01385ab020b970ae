"""Each window codes its own events, so that a name is forgotten with the last pattern that has it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, repeat

import numpy as np

from seqql.data.readers.nested import codes_in_print_order
from seqql.kernel import Ints
from seqql.results.patterns.store import KIND_BITS, KIND_MASK


def united(lists: Sequence[Sequence[str]]) -> dict[str, int]:
    """A code for each name. Codes rise in print order here as in each list, so recoding keeps anything sorted."""
    names, longest = set[str]().union(*lists), max(lists, key=len)
    return dict(zip(longest, count())) if len(longest) == len(names) else codes_in_print_order(names)


def codes_of(names: Sequence[str], code_of: dict[str, int]) -> Ints:
    """-1 for a name that has no code."""
    return np.fromiter(map(code_of.get, names, repeat(-1)), np.int32, len(names))


def recoded(items: Ints, new_code: Ints) -> Ints:
    return new_code[items >> KIND_BITS] << KIND_BITS | items & KIND_MASK


def text_bytes(names: Sequence[str]) -> int:
    return len("\n".join(names).encode())
