"""Hands each kind of statement to the stage that carries it out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING

from seqql.data.database import Database
from seqql.data.sql import identifier
from seqql.language.conditions import Compare
from seqql.language.printer import printed
from seqql.language.query import Dependencies, Method, Query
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
from seqql.planner.syntax import parts_of
from seqql.results.result import Result
from seqql.runtime import Run

if TYPE_CHECKING:
    from seqql.execution.job import NewJob


def answer(statement: Statement | Name, database: Database, run: Run, new_job: NewJob | None = None) -> Result:
    """The statement's rows. One that only changes the catalog gives a result with no columns."""
    if isinstance(statement, Query) and statement.method is Method.OBJECTS:
        _warn_of_missing_percent(statement, run)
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
    return Result({}, 0)


def _warn_of_missing_percent(query: Query, run: Run) -> None:
    for test in parts_of(query.having, Compare):
        if (
            test.column in ("frequency", "confidence", "coverage")
            and test.operator[0] == ">"
            and Fraction(test.value) > 1
        ):
            run.warn(f"{test.column} is at most 1, so no row has {printed(test)}; for a percentage, write % after it")


@contextmanager
def inner_results(statement: Statement, database: Database, run: Run, new_job: NewJob | None) -> Iterator[None]:
    """The result of each `MINE` or `MATCH` inside the statement's SQL is a table, while the statement runs."""
    results = {}
    for name, inner in (pair for select in parts_of(statement, Select) for pair in select.inner):
        with inner_results(inner, database, run, new_job):
            results[name] = answer(inner, database, run, new_job)
    for name, result in results.items():
        database.register(name, result)
    try:
        yield
    finally:
        for name in results:
            database.drop(Drop("table", Name(name)))
