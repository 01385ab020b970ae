"""Rows that were read once, with the logs that have been made of them."""

from __future__ import annotations

from functools import cached_property

from seqql.data.coding import numerals
from seqql.data.embedded import TableFinder
from seqql.data.engine import Engine
from seqql.data.loading import load_log
from seqql.data.log import Log
from seqql.data.readers.nested import Nested
from seqql.data.roles import DEFAULT_ROLES
from seqql.data.tables import Table
from seqql.language.sources import Roles


class Origin:
    """Nested rows are sequences already, and get a table only if someone asks."""

    def __init__(self, engine: Engine, content: Table | Nested) -> None:
        self.content = content
        self.logs: dict[Roles, Log] = {}
        self._engine = engine

    @cached_property
    def table(self) -> Table:
        return self.content if isinstance(self.content, Table) else self.content.as_table(self._engine)

    def log(self, roles: Roles, find_table: TableFinder) -> Log:
        if roles not in self.logs:
            self.logs[roles] = self._loaded(roles, find_table)
        return self.logs[roles]

    def _loaded(self, roles: Roles, find_table: TableFinder) -> Log:
        if isinstance(nested := self.content, Nested) and roles == DEFAULT_ROLES:
            return Log(
                nested.sequences,
                nested.events,
                lambda: numerals(nested.object_numbers),
                lambda: load_log(self.table, roles, find_table).rows,
                warnings=nested.warnings,
            )
        return load_log(self.table, roles, find_table)
