"""Hands each kind of statement to the stage that carries it out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seqql.data.database import Database
from seqql.data.sql import identifier
from seqql.errors import QueryError
from seqql.language.query import Dependencies, Query
from seqql.language.sources import Name, Select
from seqql.language.statements import (
    CreateGranularity,
    CreateSequences,
    CreateStream,
    CreateTable,
    CreateTaxonomy,
    Describe,
    Drop,
    Explain,
    Insert,
    ShowTables,
    Statement,
)
from seqql.results.result import Result
from seqql.runtime import Run

if TYPE_CHECKING:
    from seqql.execution.job import NewJob


def answer(statement: Statement | Name, database: Database, run: Run, new_job: NewJob | None = None) -> Result:
    """The statement's rows. One that only changes the catalog gives a result with no columns."""
    match statement:
        case Query(source) | Explain(Query(source)) | Describe(source) if database.is_stream(source):
            from seqql.stream.statement import ask

            return ask(statement, source, database, run, has_cluster=bool(new_job))
        case Query() | Dependencies():
            from seqql.execution.statement import execute

            return execute(statement, database, run, new_job)
        case Explain():
            from seqql.execution.statement import explain

            return explain(statement, database, run, new_job)
        case Select():
            return database.select(statement, run)
        case Name(text, place):
            return database.select(Select(f"SELECT * FROM {identifier(text)}", place=place), run)
        case Describe(source):
            return database.describe(source, run)
        case ShowTables():
            return database.show_tables()
        case CreateTable(name, body, replace):
            database.require_free("table", name, replace)
            rows = body if isinstance(body, Select) else answer(body, database, run, new_job)
            database.create_table(name, rows, replace, run)
        case CreateSequences():
            database.create_sequences(statement, run)
        case CreateTaxonomy():
            database.create_taxonomy(statement, run)
        case CreateGranularity():
            database.create_granularity(statement, run)
        case CreateStream():
            from seqql.stream.stream import create

            create(statement, database, run)
        case Insert():
            from seqql.stream.intake import insert

            insert(statement, database, run)
        case Drop():
            database.drop(statement)
        case _:
            raise QueryError(f"cannot run a statement of the kind {type(statement).__name__}")
    return Result({}, 0)
