"""CSV and TSV. We check every row as it goes by, and DuckDB reads the cells as text with its sniffer off."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby

from seqql.data.engine import Engine
from seqql.data.readers import header
from seqql.data.readers.dialect import Tidiness
from seqql.data.readers.files import MAX_LINE, Input, locator, scratch_file, watched
from seqql.data.readers.layout import Layout, find_layout
from seqql.data.sql import identifier, literal, trimmed
from seqql.data.tables import Table, distinct_names
from seqql.errors import DataError
from seqql.language.sources import Roles


def read_delimited(
    engine: Engine, files: Sequence[Input], roles: Roles, wanted: Sequence[str], tabs_first: bool
) -> list[Table]:
    """One table for each run of files that have the same header."""
    layouts = {file: find_layout(file, roles, wanted, tabs_first) for file in files}
    runs = groupby(files, lambda file: (layouts[file].dialect.delimiter, layouts[file].header))
    return [_read_alike(engine, {file: layouts[file] for file in alike}) for _, alike in runs]


def header_lines(file: Input, roles: Roles, wanted: Sequence[str], tabs_first: bool) -> int:
    """How many lines come before the first row."""
    return find_layout(file, roles, wanted, tabs_first).last_header_line


def _read_alike(engine: Engine, layouts: Mapping[Input, Layout]) -> Table:
    bodies = [_Body(file, layout) for file, layout in layouts.items()]
    first, layout = next(iter(layouts.items()))
    # The copy starts with a line end, so that a first cell is never taken for a byte order mark.
    rows = chain([b"\n"], *(body.rows() for body in bodies if body.layout.has_roles))
    with scratch_file(watched(rows, engine.run, first.title)) as path:
        tidiness = min(body.tidiness for body in bodies)
        has_quotes = any(body.has_quotes for body in bodies)
        relation = engine.working_table(_select(path, layout, tidiness, has_quotes))
    relation = header.without_padding(engine, relation, layout.header)
    locate = locator(list(layouts), lambda file: _Body(file, layouts[file]).lines())
    warnings = tuple(warning for body in bodies for warning in (*body.layout.warnings, *body.short_rows))
    table = Table(engine, relation, first.title, True, layout.dialect.delimiter == ";", locate, warnings=warnings)
    header.refuse_second(table, layout.header)
    return table


def _select(path: str, layout: Layout, tidiness: Tidiness, has_quotes: bool) -> str:
    names = {f"c{index}": identifier(name) for index, name in enumerate(distinct_names(layout.header))}
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in names)
    cells = ", ".join(f"{cell if tidiness is Tidiness.CLEAN else trimmed(cell)} AS {names[cell]}" for cell in names)
    # DuckDB cannot pad short rows in parallel where quotes may hide line ends.
    pads = tidiness is Tidiness.IRREGULAR
    return f"""
        FROM (
            SELECT {cells} FROM read_csv(
                {path}, columns = {{{types}}}, auto_detect = false, header = false, compression = 'none',
                delim = {literal(layout.dialect.delimiter)}, quote = '"', escape = '"', new_line = '\\n',
                strict_mode = false, null_padding = {pads}, parallel = {not (pads and has_quotes)},
                max_line_size = {MAX_LINE + 1}, hive_partitioning = false
            )
        )
        WHERE coalesce({", ".join(names.values())}) IS NOT NULL
    """


class _Body:
    """A file's rows. DuckDB forgives an empty field too many, and drops the rows after an open quote."""

    def __init__(self, file: Input, layout: Layout) -> None:
        self.file = file
        self.layout = layout
        self.tidiness = Tidiness.CLEAN
        self.has_quotes = False
        self.short_rows: tuple[str, ...] = ()
        self._line = layout.last_header_line + 1  # the first that is not yet checked

    def rows(self) -> Iterator[bytes]:
        """Whole rows that fit the header, a block at a time."""
        dialect, unchecked = self.layout.dialect, ""
        for block in self.file.blocks(self.layout.last_header_line):
            # Only the last block, or one with a line that is too long, lacks a line end.
            text, unchecked = unchecked + block.removesuffix("\n") + "\n", ""
            data = text.encode(errors="replace")
            if len(data) > MAX_LINE:
                self._refuse_long_rows(text)
            tidiness = dialect.tidiness(data, len(self.layout.header))
            if tidiness is Tidiness.IRREGULAR:
                end = self._fitting_end(text)
                data, unchecked = dialect.unpadded(text[:end]).encode(errors="replace"), text[end:]
            self.tidiness, self.has_quotes = min(self.tidiness, tidiness), self.has_quotes or b'"' in data
            yield data
            self._line += data.count(b"\n")
            if len(unchecked) > MAX_LINE:  # until then, a later block may close a quote
                break
        if unchecked:
            raise self._misfit(unchecked)

    def lines(self) -> Iterator[int]:
        """The line of each row that is not blank."""
        dialect = self.layout.dialect
        for data in self.rows():
            line = self._line
            for row in dialect.rows(data.decode()):
                if not dialect.is_blank(row[0]):
                    yield line
                line += row[0].count("\n")

    def _fitting_end(self, text: str) -> int:
        dialect, names = self.layout.dialect, self.layout.header
        named = max(position for position, name in enumerate(names, 1) if name)
        full_end = dialect.fitting_end(text, 0, named, len(names))
        end = dialect.fitting_end(text, full_end, 1, len(names))
        if end > full_end and not self.short_rows:
            where = self.file.at(self._line + text.count("\n", 0, full_end))
            self.short_rows = (f"{where} is the first row with fewer fields than the header; the rest count as empty",)
        return end

    def _refuse_long_rows(self, text: str) -> None:
        for row in self.layout.dialect.rows(text):
            if len(row[0].encode(errors="replace")) > MAX_LINE:
                line = self._line + text.count("\n", 0, row.start())
                raise self.file.fault(line, f"the row is longer than {MAX_LINE:,} bytes")

    def _misfit(self, text: str) -> DataError:
        dialect, names, header_line, *_ = self.layout
        if cells := dialect.cells(next(dialect.rows(text))[0]):
            reason = f"the row has {len(cells)} fields, and the header on line {header_line} has {len(names)}"
            return self.file.fault(self._line, reason, f"put a cell that holds {dialect.delimiter!r} in double quotes")
        hint = 'a cell that starts with a quote must end with one, within 2 MB; write a quote inside it as ""'
        return self.file.fault(self._line, "a quoted cell is not closed properly", hint)
