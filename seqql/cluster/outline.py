"""The client's stand-in for a log that the workers hold: every event, the range of times, and one object a stratum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from seqql.cluster.parts import Spelt, Summary
from seqql.data.assembly import assemble, owners
from seqql.data.log import Log
from seqql.data.numbers import Numbers
from seqql.data.ordering import offsets, stable_order, starts_run
from seqql.data.relations import Relation
from seqql.data.rows import RowLabels, Rows
from seqql.kernel import Flags, Ints
from seqql.language.names import event_order
from seqql.language.sources import Name, Roles
from seqql.recognizer.recognize import Occurrences
from seqql.results.columns import Texts


def outline_of(summaries: Sequence[Summary], strata: int) -> Log:
    events, _ = _merged([summary.events for summary in summaries])
    times = np.unique([summary.landmarks for summary in summaries])
    entries = np.arange(max(strata, len(times), len(events)), dtype=np.int32)
    sequences = assemble(entries % strata, times[entries % len(times)], None, entries % len(events)).sequences
    columns = []
    for labels in zip(*(summary.labels for summary in summaries), strict=True):
        names, recodings = _merged([each.names for each in labels])
        codes = [np.append(recoding, -1)[each.codes] for each, recoding in zip(labels, recodings, strict=True)]
        columns.append(RowLabels(labels[0].column, np.concatenate(codes), names))
    rows = OutlineRows(owners(sequences.object_start)[owners(sequences.step_start)], columns)
    first = summaries[0]
    return Log(sequences, events, lambda: Texts.of([]), lambda: cast(Rows, rows), first.timeline, first.tie_broken)


@dataclass(frozen=True)
class OutlineRows:
    """One row for each point, which meets every condition: the plan then allows for whatever the real rows hold."""

    stratum: Ints
    columns: Sequence[RowLabels]

    @property
    def point(self) -> Ints:
        return np.arange(len(self.stratum), dtype=np.int32)

    def objects(self) -> Ints:
        return self.stratum

    def labels(self, column: Name) -> RowLabels:
        labels = next(each for each in self.columns if each.column.casefold() == column.text.casefold())
        return labels._replace(codes=labels.codes[self.stratum])

    def holds(self, *condition: object) -> Flags:
        return np.ones(len(self.stratum), np.bool_)

    def numbers(self, *column: object) -> Numbers:
        return Numbers(np.zeros(len(self.stratum), np.int64), self.holds(), 1)

    def relation(self, *condition: object) -> Relation:
        return Relation((0,), (np.zeros_like(self.stratum),), None, np.zeros((1, 1), np.int32))


def excerpt(listed: Occurrences, spelt: Sequence[Spelt], outline: Log, roles: Roles) -> tuple[Occurrences, Log]:
    """Occurrences from several parts, in one machine's order, and a log of just their steps."""
    keys = sorted({name for each in spelt for name in each.names.tolist()}, key=lambda key: _object_order(key, roles))
    rank = {key: index for index, key in enumerate(keys)}
    ranks = [np.array([rank[key] for key in each.names.tolist()], np.int64)[each.objects] for each in spelt]
    objects, times = np.concatenate(ranks), np.concatenate([each.times for each in spelt])
    steps, first, index = np.unique(objects << 32 | listed.steps, return_index=True, return_inverse=True)
    sequences = outline.sequences._replace(object_start=offsets(starts_run(steps >> 32)), step_time=times[first])
    names = Texts.of(key.replace("\x1f", ":") if len(roles.object or ()) > 1 else key for key in keys)
    order = stable_order([listed.pattern, objects[listed.offsets[:-1]]])
    log = Log(sequences, outline.events, lambda: names, outline.find_rows, outline.timeline)
    return Occurrences(listed.pattern, listed.offsets, index).take(order), log


def _object_order(key: str, roles: Roles) -> tuple[object, int]:
    name, _, session = key.rpartition("#") if roles.session_gap else (key, "", "0")
    return event_order(name), int(session)


def _merged(lists: Sequence[Texts]) -> tuple[Texts, list[Ints]]:
    """All the names in print order, and each list's codes among them."""
    names = sorted({name for each in lists for name in each.tolist()}, key=event_order)
    code = {name: index for index, name in enumerate(names)}
    return Texts.of(names), [np.array([code[name] for name in each.tolist()], np.int32) for each in lists]
