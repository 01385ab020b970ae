import random

import pytest

import seqql
from seqql.planner.strategies import Search


class Miner:
    """Runs queries on one log, and keeps the work at each level of the last search."""

    def __init__(self, connection, folder):
        self.connection, self.path, self.levels = connection, folder / "log.csv", {}

    def load(self, **objects):
        """Each object is written as `time:events`, with one letter or digit for each event."""
        steps = [(name, *step.split(":")) for name, text in objects.items() for step in text.split()]
        rows = [f"{name},{time},{event}\n" for name, time, events in steps for event in events]
        self.path.write_text("object,time,event\n" + "".join(rows))

    def load_random(self, objects, steps, events):
        choose = random.Random(steps)

        def sequence():
            times = sorted(choose.sample(range(2 * steps), steps))
            return " ".join(f"{time}:{''.join(choose.choices(events, k=choose.choice((1, 1, 2))))}" for time in times)

        self.load(**{f"o{number}": sequence() for number in range(objects)})

    def rows(self, strategy, clauses, target="PATTERNS"):
        return self.connection.execute(f"MINE {target} FROM '{self.path}' {clauses} USING {strategy}").to_dicts()

    def supports(self, strategy, clauses, target="PATTERNS"):
        return {row["pattern"]: row["support"] for row in self.rows(strategy, clauses, target)}


@pytest.fixture
def miner(tmp_path, monkeypatch):
    search = Search.__call__

    def watched(*arguments):
        found = search(*arguments)
        miner.levels = {level.length: level for level in found.levels}
        return found

    monkeypatch.setattr(Search, "__call__", watched)
    with seqql.connect(threads=2) as connection:
        miner = Miner(connection, tmp_path)
        yield miner
