"""Mining, explaining and describing a stream."""

from __future__ import annotations

import numpy as np

from seqql.data.database import Database
from seqql.data.describe import time_text
from seqql.errors import QueryError
from seqql.language.columns import STREAM_COLUMNS, result_columns
from seqql.language.printer import printed
from seqql.language.query import Query
from seqql.language.sources import Name, Roles, Source
from seqql.language.statements import Describe, Explain
from seqql.results.columns import LazyColumn, Texts
from seqql.results.result import Result
from seqql.runtime import Run
from seqql.stream.answer import Answer
from seqql.stream.question import question_of
from seqql.stream.stream import Stream, opened


def ask(
    statement: Query | Explain | Describe, source: Source, database: Database, run: Run, has_cluster: bool
) -> Result:
    assert isinstance(source.table, Name)
    stream = opened(source.table, database, run)
    if source.roles != Roles():
        raise QueryError("a stream takes no roles", source.table.place, "they belong to each INSERT")
    if isinstance(statement, Describe):
        return _windows(stream)
    query = statement.body if isinstance(statement, Explain) else statement
    assert isinstance(query, Query)
    answer = Answer(question_of(query, stream, run), database, run)
    if isinstance(statement, Explain):
        return _plan(statement, answer, has_cluster)
    table, _ = answer.rows()
    return table.result([*result_columns(answer.question.query), *STREAM_COLUMNS], "patterns")


def _plan(statement: Explain, answer: Answer, has_cluster: bool) -> Result:
    question, windows = answer.question, answer.question.windows
    if statement.dot:
        raise QueryError("a query of a stream adds up counts, and has no automaton to draw", question.query.place)
    covered = f"batches {windows[0].first_batch:,} to {windows[-1].last_batch:,}" if windows else "no batch"
    search = f"searched at support {answer.kept_threshold:,}" if answer.searches_kept else "too few to search"
    lines = [
        f"stream: {question.stream.name}, with ERROR {printed(question.stream.definition.error * 100)}%",
        f"covers: {covered}, {question.objects:,} objects; windows: {len(windows):,}",
        f"threshold: support_max >= {question.min_support:,}",
        f"summaries: {len(answer.summaries):,}, of {question.objects - answer.kept_objects:,} objects; "
        f"together they undercount by at most {answer.slack:,}",
        f"kept objects: {answer.kept_objects:,}" + (f", {search}, and counted exactly" if answer.kept_objects else ""),
    ]
    lines += ["cluster: not used, since the stream's summaries are on the client"] * has_cluster
    if statement.analyze:
        table, job = answer.rows()
        lines += [f"{stage.name}: {stage.outcome} ({stage.seconds * 1000:,.1f} ms)" for stage in job.stages]
        lines.append(f"rows: {len(table):,}")
    return Result({"plan": Texts.of(lines)}, len(lines), "plan")


def _windows(stream: Stream) -> Result:
    windows = stream.windows
    spans = [window.times for window in windows]
    numbers = {
        "first_batch": [window.first_batch for window in windows],
        "last_batch": [window.last_batch for window in windows],
        "objects": [window.objects for window in windows],
        "kept_objects": [window.kept.objects if window.kept else 0 for window in windows],
        "patterns": [window.summary.patterns if window.summary else 0 for window in windows],
        "error": [window.summary.slack if window.summary else 0 for window in windows],
        "bytes": [window.bytes for window in windows],
    }
    columns: dict[str, LazyColumn] = {name: np.array(cells, np.int64) for name, cells in numbers.items()}
    columns["first_time"] = Texts.of(time_text(span.timeline, span.first) if span else "" for span in spans)
    columns["last_time"] = Texts.of(time_text(span.timeline, span.last) if span else "" for span in spans)
    return Result(columns, len(windows))
