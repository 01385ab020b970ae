"""Rows that are filtered and ordered before any of their columns is built."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np

from seqql.data.ordering import stable_order
from seqql.execution.measures import Ratio, nearest_float
from seqql.kernel import Flags, Floats, Ints
from seqql.language.conditions import And, Compare, Condition, Contains, Not
from seqql.language.query import SortKey
from seqql.planner.timing import whole_bound
from seqql.results.arrow import take
from seqql.results.columns import Column, Elements, Instants, Labels, Lists, Texts
from seqql.results.patterns.store import offsets_of
from seqql.results.result import Batched, Result

Source: TypeAlias = Callable[[Ints], "Column | Ratio"]
SIGNS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


@dataclass(frozen=True)
class Table:
    """Each source builds its column for any choice of rows, and `rows` are the ones that are left."""

    rows: Ints
    sources: Mapping[str, Source]
    contains: Callable[[Contains, Ints], Flags] | None = None
    elements: Callable[[Ints], Elements] | None = None

    @classmethod
    def concatenate(cls, tables: Sequence[Table]) -> Table:
        """For tables of numbers and texts."""
        if len(tables) == 1:
            return tables[0]

        first_row = offsets_of(np.array([len(table) for table in tables]))

        def joined(name: str, rows: Ints) -> Column:
            order = stable_order([rows])
            shares = np.split(rows[order], np.searchsorted(rows[order], first_row[1:-1]))
            parts = [
                each.only(share - first).column(name)
                for each, share, first in zip(tables, shares, first_row, strict=False)
            ]
            back = stable_order([order])
            if isinstance(parts[0], np.ndarray):
                return np.concatenate(parts)[back]  # type: ignore[arg-type]
            texts = [_texts(part) for part in parts]
            offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in texts]))
            return take(Texts(offsets, np.concatenate([part.data for part in texts])), back)

        return cls(np.arange(first_row[-1]), {name: partial(joined, name) for name in tables[0].sources})

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> Column:
        column = self.sources[name](self.rows)
        return column.floats() if isinstance(column, Ratio) else column

    def with_sources(self, more: Mapping[str, Source]) -> Table:
        return replace(self, sources={**self.sources, **more})

    def only(self, chosen: Flags | Ints | slice) -> Table:
        return replace(self, rows=self.rows[chosen])

    def where(self, condition: Condition) -> Table:
        return self if condition == And(()) else self.only(self._truth(condition, True))

    def ordered(self, keys: Sequence[SortKey], limit: int | None) -> Table:
        """Ties keep their order, and nulls come last."""
        ranks = [_ranks(self.column(key.column), key.descending) for key in keys]
        return self.only(stable_order(ranks)[:limit] if ranks and len(self) else slice(limit))

    def result(self, names: Sequence[str], kind: str, threads: int = 1) -> Result:
        def build(name: str, rows: slice) -> Column:
            return self.only(rows).column(name)

        elements = partial(self.elements, self.rows) if self.elements else None
        return Result({name: Batched(partial(build, name), threads) for name in names}, len(self), kind, elements)

    def _truth(self, condition: Condition, wanted: bool) -> Flags:
        """The rows of which the condition is true, or false. As in SQL, a comparison with null is neither."""
        if isinstance(condition, Not):
            return self._truth(condition.part, not wanted)
        if isinstance(condition, Contains):
            assert self.contains
            return self.contains(condition, self.rows) == wanted
        if isinstance(condition, Compare):
            sign = _sign(self.sources[condition.column](self.rows), condition.value)
            signs = [each for each in (-1, 0, 1) if (each in SIGNS[condition.operator]) == wanted]
            return np.logical_or.reduce([sign == each for each in signs])
        needs_all = isinstance(condition, And) == wanted
        truths = [np.full(len(self), needs_all), *(self._truth(part, wanted) for part in condition.parts)]
        return (np.logical_and if needs_all else np.logical_or).reduce(truths)


def _sign(column: Column | Ratio, value: Fraction | str) -> Floats | Ints:
    if isinstance(value, str):
        assert not isinstance(column, Ratio)
        strings = _strings(column)
        return (strings > value).astype(np.int8) - (strings < value)
    if isinstance(column, Ratio):
        return column.sign_against(value)
    assert isinstance(column, np.ndarray)
    if column.dtype.kind == "f":
        return np.sign(column - nearest_float(value))
    return (column > whole_bound("<=", value)).astype(np.int8) - (column < whole_bound(">=", value))


def _ranks(column: Column, descending: bool) -> Ints:
    """Whole numbers from 0 that sort as the column does."""
    if isinstance(column, Instants):
        column = column.microseconds
    if isinstance(column, Lists):
        values = np.split(_ranks(column.values, False), column.offsets[1:])[:-1]
        column = np.array([each.astype(">u8").tobytes() for each in values], object)
    elif isinstance(column, Labels):
        column = _ranks(column.names, False)[column.codes]
    elif isinstance(column, Texts):
        column = _strings(column)
    if column.dtype.kind == "f":
        return np.unique(-column if descending else column, return_inverse=True)[1]
    ranks = column.astype(np.int64) if column.dtype.kind in "iM" else np.unique(column, return_inverse=True)[1]
    return ranks.max(initial=0) - ranks if descending else ranks - ranks.min(initial=0)


def _texts(column: Column) -> Texts:
    assert isinstance(column, Texts | Labels)
    return take(column.names, column.codes) if isinstance(column, Labels) else column


def _strings(column: Column) -> Ints:
    return np.array(_texts(column).tolist(), np.dtypes.StringDType())
