import gzip
from pathlib import Path

import pytest

import seqql
from seqql.data.assembly import owners
from seqql.data.database import Database
from seqql.language.script import statements
from seqql.runtime import Run


class Bench:
    """A database in an empty working folder, driven by query text but without the mining engine."""

    def __init__(self):
        self.database = Database()

    def write(self, name, content):
        data = content.encode() if isinstance(content, str) else content
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    def log(self, source, used=()):
        [query] = statements(f"MINE PATTERNS FROM {source}")
        return self.database.load(query.source, Run(), used)

    def csv(self, text, roles=""):
        self.write("log.csv", text)
        return self.log(f"'log.csv' ({roles})" if roles else "'log.csv'")

    def points(self, log):
        """The log as (object, tick, event), in its own order."""
        log = self.log(log) if isinstance(log, str) else log
        object_start, step_start, step_time, event = log.sequences
        steps = owners(step_start)
        coded = zip(owners(object_start)[steps].tolist(), step_time[steps].tolist(), event.tolist(), strict=True)
        return [(log.objects[owner], tick, log.events[code]) for owner, tick, code in coded]

    def duration(self, text):
        [query] = statements(f"MINE PATTERNS FROM x WHERE gap <= {text}")
        return query.limits[0].duration

    def granularity(self, text):
        [statement] = statements(f"CREATE OR REPLACE GRANULARITY {text}")
        self.database.create_granularity(statement, Run())


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = Bench()
    yield bench
    bench.database.close()


@pytest.fixture
def db(bench):
    with seqql.connect() as connection:
        yield connection
