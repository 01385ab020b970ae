"""Patterns in SPMF's output format: `a b -1 c -1 #SUP: 3`."""

from __future__ import annotations

import numpy as np

from seqql.errors import QueryError
from seqql.language.names import quoted_event
from seqql.results.columns import Texts
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns
from seqql.results.patterns.text import spmf_texts
from seqql.results.result import Result


def spmf_bytes(result: Result) -> memoryview:
    if result.elements is None or result.columns[0] != "pattern":
        raise QueryError(
            "the spmf format holds only sequential patterns and their supports", hint="use csv or json for this result"
        )
    elements = result.elements()
    is_used = np.bincount(elements.event) > 0
    supports, support_codes = np.unique(np.fromiter(result.values("support"), np.int64), return_inverse=True)
    names = [quoted_event(elements.names[code]) for code in np.flatnonzero(is_used).tolist()]
    words = Texts.of([*names, *(f"#SUP: {support}\n" for support in supports)])
    items = (np.cumsum(is_used, dtype=np.int32) - 1)[elements.event] << KIND_BITS | elements.starts_element
    items = np.insert(items, elements.offsets[1:], (support_codes + len(names)) << KIND_BITS | NEXT)
    return spmf_texts(Patterns(elements.offsets + np.arange(len(result) + 1), items), words).data.data
