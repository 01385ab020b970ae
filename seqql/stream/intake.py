"""`INSERT INTO`: a batch becomes a window, and older windows merge to make room for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqql.data.database import Database
from seqql.data.log import Log
from seqql.errors import DataError, LimitError
from seqql.execution.patterns import count_patterns
from seqql.language.statements import CreateStream, Insert
from seqql.language.timing import Duration, Scale
from seqql.mining.search import Crowded
from seqql.planner.goal import goal_of
from seqql.planner.syntax import column_mentions, parts_of
from seqql.runtime import Run
from seqql.stream.job import StreamJob
from seqql.stream.kept import Kept, can_keep
from seqql.stream.stream import Stream, opened
from seqql.stream.summary import Summary, allowed_slack
from seqql.stream.times import TimeRange, joined
from seqql.stream.windows import Window, tilted

LEAST_SLACK = 3  # with less, a summary would hold nearly every subsequence of every object
FEW_PATTERNS = 1000  # a summary of this many is worth having, however few points it stands for


def insert(statement: Insert, database: Database, run: Run) -> None:
    """Nothing changes until all the work is done, so a batch that fails leaves no trace."""
    stream = opened(statement.stream, database, run)
    if statement.batch_id in stream.batch_ids:
        run.warn(f"{stream.name} already has the batch with ID {statement.batch_id!r}, so it was not taken again")
        return
    log = database.load_once(statement.source, run, column_mentions(stream.definition.query))
    intake = Intake(stream, database, run)
    windows = tilted([*stream.windows, intake.window_of(log)], stream.definition, intake.merged)
    run.check()
    stream.advance(windows, statement.batch_id, database.stream(statement.stream, run))


@dataclass(frozen=True)
class Intake:
    stream: Stream
    database: Database
    run: Run

    @property
    def definition(self) -> CreateStream:
        return self.stream.definition

    def window_of(self, log: Log) -> Window:
        number, query, times = self.stream.batches + 1, self.definition.query, log.sequences.step_time
        if not len(times):
            return Window(number, number, 0, None, None, None)
        span = TimeRange(log.timeline, int(times.min()), int(times.max()))
        self._require_same_clock(span)
        job = StreamJob(query, log, self.database, self.run)
        if self.stream.timeline.is_empty:
            job.run = self.run  # the first batch may warn of a misspelt event
        job.compiled(query, 1)  # a batch that does not suit the query is refused now, even if it is only kept
        summary = self._smaller_summary(job) if can_keep(query) else self._summary_at_any_size(job)
        return Window(number, number, 0, span, summary, None if summary else Kept.of(log, query))

    def merged(self, windows: Sequence[Window]) -> Window:
        span, kept = joined(window.times for window in windows), None
        summaries = [window.summary for window in windows if window.summary]
        parts = [window.kept for window in windows if window.kept]
        if span and parts:
            kept = Kept.together(parts, span.timeline)
            job = StreamJob(self.definition.query, kept.log(), self.database, self.run)
            if fresh := self._smaller_summary(job):
                summaries, kept = [*summaries, fresh], None
        summary = Summary.merged(summaries, self.definition.error) if summaries else None
        return Window(windows[0].first_batch, windows[-1].last_batch, windows[0].level + 1, span, summary, kept)

    def _smaller_summary(self, job: StreamJob) -> Summary | None:
        """None unless it has fewer patterns than the objects have points. The search stops as soon as that is known."""
        capacity = job.extent.points + FEW_PATTERNS
        if self._are_too_few(job.object_count) or capacity < self._likely_patterns():
            return None
        try:
            return self._summary(job, capacity)
        except Crowded:
            return None

    def _are_too_few(self, objects: int) -> bool:
        return allowed_slack(self.definition.error, objects) < LEAST_SLACK

    def _likely_patterns(self) -> int:
        """Going by the newest summary, or else by the searches that gave up, so that few searches are in vain."""
        windows = self.stream.windows
        if summaries := [window.summary for window in windows if window.summary]:
            return summaries[-1].patterns
        crowded = [window.kept for window in windows if window.kept and not self._are_too_few(window.kept.objects)]
        return max((len(kept.sequences.event) * 3 // 2 for kept in crowded), default=0)

    def _summary_at_any_size(self, job: StreamJob) -> Summary:
        most = self.run.settings.max_patterns
        try:
            return self._summary(job, most)
        except Crowded:
            hint = "send larger batches, create the stream with a larger ERROR, or SET max_patterns higher"
            raise LimitError(f"the batch's summary needs more than max_patterns ({most:,})", hint=hint) from None

    def _summary(self, job: StreamJob, capacity: int) -> Summary:
        query, slack = job.query, allowed_slack(self.definition.error, job.object_count)
        goal = goal_of(query, 0)._replace(min_support=slack + 1, capacity=min(capacity, self.run.settings.max_patterns))
        compiled = job.compiled(query, goal.min_support)
        counted = count_patterns(job, compiled, compiled.problem.role, goal)
        support = counted.counts["support"].astype(np.int64)
        return Summary.of(counted.patterns, support, compiled.vocabulary.names.tolist(), job.object_count, slack)

    def _require_same_clock(self, span: TimeRange) -> None:
        joined([*(window.times for window in self.stream.windows), span])
        old, new = self.stream.timeline, span.timeline
        durations = parts_of(self.definition.query, Duration)
        has_calendar = any(duration.scale in (Scale.CALENDAR, Scale.NAMED) for duration in durations)
        if has_calendar and not old.is_empty and old.local_zone != new.local_zone:
            zones = [line.local_zone or "UTC" for line in (new, old)]
            reason = "the batch's calendar is that of {}, and the stream's is that of {}".format(*zones)
            raise DataError(reason, hint="give every batch the same TIMEZONE")
