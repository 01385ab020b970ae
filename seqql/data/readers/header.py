"""Telling a table's header from the titles and notes above it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from seqql.data.engine import Engine, WorkingTable
from seqql.data.sql import identifier, literal
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError

ROWS_SEARCHED = 200


def row_that_names(rows: Iterable[Sequence[str]], wanted: Sequence[str]) -> int | None:
    """The index of the first row that holds all of these names."""
    folded = {name.casefold() for name in wanted}
    naming = (index for index, row in enumerate(rows) if folded <= {cell.casefold() for cell in row})
    return next(naming, None) if wanted else None


def first_full_row(rows: Sequence[Sequence[str]]) -> int:
    """The index of the first row that is filled as a header would be. There must be a cell somewhere."""
    filled = [sum(map(bool, row)) for row in rows]
    counts = Counter(filter(None, filled))
    usual = max(counts, key=lambda count: (counts[count], count))
    # A header may leave its first cell empty, above an index.
    return next(index for index, row in enumerate(rows) if filled[index] and filled[index] + (not row[0]) >= usual)


def skipped_rows_warning(rows: Sequence[Sequence[str]], index: int, where: str) -> tuple[str, ...]:
    """Without role columns to find it by, the choice of a header is a judgement, so the user hears of it."""
    return (f"{where} was taken as the header, and the rows above it were left out",) * any(map(any, rows[:index]))


def refuse_repeats(header: Sequence[str], wanted: Sequence[str], where: str) -> None:
    counts = Counter(cell.casefold() for cell in header)
    for name in wanted:
        if counts[name.casefold()] > 1:
            raise DataError(f"{where}: the header has more than one column named {name}")


def without_padding(engine: Engine, rows: WorkingTable, header: Sequence[str]) -> WorkingTable:
    """A column with no name and no values, such as a delimiter at the end of each line leaves, is not a column."""
    if all(header):
        return rows
    [counts] = engine.rows(f"SELECT count(COLUMNS(*)) FROM {rows}")
    kept = [name for name, cell, count in zip(distinct_names(header), header, counts, strict=True) if cell or count]
    return engine.working_table(f"SELECT {', '.join(map(identifier, kept))} FROM {rows}")


def refuse_second(table: Table, header: Sequence[str]) -> None:
    """Files that were joined end to end repeat their header, which would count as an event."""
    first, *others = [(name, cell) for name, cell in zip(distinct_names(header), header, strict=True) if cell]
    tests = [f"{identifier(name)} = {literal(cell)}" for name, cell in others]
    is_header = " AND ".join([*tests, f"ltrim({identifier(first[0])}, '\ufeff') = {literal(first[1])}"])
    if others and table.first("1", is_header):
        hint = "remove it, or read the files that were joined with a glob, such as 'logs/*.csv'"
        raise DataError(f"{table.where(int(table.rows_where(is_header)[0]))}: the row repeats the header", hint=hint)
