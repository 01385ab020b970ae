"""Patterns in SPMF's output format: `a b -1 c -1 #SUP: 3`."""

from __future__ import annotations

import numpy as np

from seqql.errors import QueryError
from seqql.language.names import quoted_event
from seqql.results.arrow import take
from seqql.results.columns import Texts
from seqql.results.result import Result


def spmf_bytes(result: Result) -> memoryview:
    if result.elements is None or result.columns[0] != "pattern":
        raise QueryError(
            "the spmf format holds only sequential patterns and their supports", hint="use csv or json for this result"
        )
    elements = result.elements()
    used, events = np.unique(elements.event, return_inverse=True)
    supports, support_codes = np.unique(np.fromiter(result.values("support"), np.int64), return_inverse=True)
    names = [quoted_event(elements.names[code]) for code in used]
    words = Texts.of(
        [
            *(f"{name} " for name in names),
            *(f"-1 {name} " for name in names),
            *(f"-1 #SUP: {support}\n" for support in supports),
        ]
    )
    follows_an_element = elements.starts_element.copy()
    follows_an_element[elements.offsets[:-1]] = False
    event_words = events + len(names) * follows_an_element
    return take(words, np.insert(event_words, elements.offsets[1:], support_codes + 2 * len(names))).data.data
