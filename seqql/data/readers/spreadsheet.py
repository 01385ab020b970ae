"""Excel workbooks, through fastexcel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import nanoarrow

from seqql.data.engine import ArrowStream, Engine
from seqql.data.readers import header
from seqql.data.readers.files import Input, gathered
from seqql.data.sql import cleaned, identifier, matches
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError
from seqql.extras import require


def read_xlsx(engine: Engine, file: Input, skip: int, wanted: Sequence[str]) -> Table:
    """The first sheet with a row that names the role columns, or else the first sheet that holds anything."""
    fastexcel = require("fastexcel", "reading xlsx")
    first = None
    try:
        workbook = fastexcel.read_excel(bytes(gathered(file.chunks(), engine.run, file.title)))
        for name in workbook.sheet_names:
            cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if cells.height <= skip or not cells.width:
                continue
            sheet = _Sheet(engine, f"{file.title}, sheet {name}", cells, skip)
            if (index := header.row_that_names(sheet.top, wanted)) is not None:
                header.refuse_repeats(sheet.top[index], wanted, sheet.at(sheet.numbers[index]))
                return sheet.table(file.title, index, ())
            first = first or (sheet if sheet.top else None)
    except fastexcel.FastExcelError as error:
        raise DataError(f"cannot read {file.title} as xlsx: {str(error).splitlines()[0]}") from None
    if first is None:
        raise DataError(f"{file.title} is empty: it has no header row")
    index = header.first_full_row(first.top)
    return first.table(file.title, index, header.skipped_rows_warning(first.top, index, first.at(first.numbers[index])))


class _Sheet:
    """The rows that are not blank, as text, with the numbers that Excel shows beside them."""

    def __init__(self, engine: Engine, title: str, cells: Any, skip: int) -> None:
        self.engine = engine
        self.title = title
        with engine.viewing(ArrowStream(nanoarrow.Array(cells))) as view:
            given = engine.column_types(view)
            self.columns = [f"c{index}" for index in range(len(given))]
            texts = [f"{cleaned(identifier(old))} AS {new}" for old, new in zip(given, self.columns, strict=True)]
            self.grid = engine.working_table(f"""
                FROM (SELECT row_number() OVER () AS number, {", ".join(texts)} FROM {view})
                WHERE number > {skip} AND coalesce({", ".join(self.columns)}) IS NOT NULL
            """)
        (self.numbers,) = engine.arrays(f"SELECT number FROM {self.grid}")
        top = engine.rows(f"SELECT * EXCLUDE number FROM {self.grid} LIMIT {header.ROWS_SEARCHED}")
        self.top = [[cell or "" for cell in row] for row in top]

    def at(self, number: int) -> str:
        return f"{self.title}, row {number}"

    def table(self, title: str, index: int, warnings: tuple[str, ...]) -> Table:
        body = f"{self.grid} WHERE number > {self.numbers[index]}"
        # Excel has no type for dates: a column of midnights is one.
        midnights = [f"bool_and({matches(column, '[0-9-]{10} 00:00:00')})" for column in self.columns]
        [are_dates] = self.engine.rows(f"SELECT {', '.join(midnights)} FROM {body}")
        cells = [
            f"{column}{'[:10]' * bool(is_date)} AS {identifier(name)}"
            for column, is_date, name in zip(self.columns, are_dates, distinct_names(self.top[index]), strict=True)
        ]
        relation = self.engine.working_table(f"SELECT {', '.join(cells)} FROM {body}")
        relation = header.without_padding(self.engine, relation, self.top[index])
        sheet, numbers = self.title, self.numbers[index + 1 :]
        return Table(
            self.engine, relation, title, True, locate=lambda row: f"{sheet}, row {numbers[row]}", warnings=warnings
        )
