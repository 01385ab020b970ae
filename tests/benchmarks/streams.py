"""Streams: the size of the summary, the cost of a batch as history grows, and a query against mining again."""

import math
import statistics

import numpy as np

import seqql
from tests.benchmarks.bench import Timed, best_of, check, isolated
from tests.benchmarks.generated import literal
from tests.benchmarks.report import cost, figure, print_figures, speedup

ITEMS = 1000
HABITS = 2000
SETS = 5
WHERE = "WHERE length <= 6"


def write_batches(folder, batches, objects, drift):
    """Market baskets in the manner of IBM Quest: 3 to 5 sets of items a sequence, drawn from a pool of habits.

    An object follows one habit, by Zipf's law, keeps 3 in 4 of its items, and adds a random item to each set.
    With each batch, every habit's rank moves on by `drift`.
    """
    import pyarrow as pa
    from pyarrow import parquet

    random = np.random.default_rng(0)
    habit_items = random.integers(0, ITEMS, (HABITS, SETS, 2))
    habit_has = np.stack([np.ones((HABITS, SETS), bool), random.random((HABITS, SETS)) < 0.3], axis=2)
    weights = 1 / np.arange(1, HABITS + 1) ** 1.2
    folder.mkdir()
    for number in range(batches):
        habit = (random.choice(HABITS, objects, p=weights / weights.sum()) - int(number * drift)) % HABITS
        items = np.concatenate([habit_items[habit], random.integers(0, ITEMS, (objects, SETS, 1))], axis=2)
        has = np.concatenate(
            [habit_has[habit] & (random.random((objects, SETS, 2)) < 0.75), np.ones((objects, SETS, 1), bool)], axis=2
        )
        has &= (np.arange(SETS) < random.integers(3, SETS + 1, (objects, 1)))[:, :, None]
        owner, position, _ = np.nonzero(has)
        rows = {"object": number * objects + owner, "time": number * SETS + position, "event": items[has]}
        parquet.write_table(pa.table(rows), folder / f"{number:04}.parquet")
    return folder


def feed(folder, error, support, database=None, young_batches=0):
    """Takes in each file, and mines some of them once at ERROR. Then asks for all history, and mines that again.

    A young stream takes its first batches in turn with the last ones, so that both meet the same load on the machine.
    """
    files = sorted(folder.iterdir())
    with seqql.connect(database, threads=2) as db, seqql.connect(threads=2) as plain:

        def mine_once(file):
            plain.execute(f"MINE PATTERNS FROM {literal(file)} {WHERE} HAVING support >= {error}")

        def insert(stream, file):
            return best_of(1, lambda: db.execute(f"INSERT INTO {stream} FROM {literal(file)}")).seconds

        mine_once(files[1])  # compiles
        db.execute(f"CREATE STREAM s (ERROR {error}) {WHERE}; CREATE STREAM young (ERROR {error}) {WHERE}")
        batch_seconds, young_seconds, mining_seconds, sizes = [], [], [], []
        for number, file in enumerate(files):
            batch_seconds.append(insert("s", file))
            if (lagging := number + young_batches - len(files)) >= 0:
                young_seconds.append(insert("young", files[lagging]))
            if number % (len(files) // 25) == 0:
                mining_seconds.append(best_of(1, lambda file=file: mine_once(file)).seconds)
            sizes.append(sum(db.execute("DESCRIBE s")["bytes"]))
        query = best_of(5, lambda: db.execute(f"MINE PATTERNS FROM s HAVING support >= {support}"))

        history = f"MINE PATTERNS FROM {literal(folder / '*.parquet')} {WHERE} HAVING support >= {support}"
        again, on_loaded = (best_of(1, lambda: plain.execute(history)) for _ in range(2))
    bounds = {row["pattern"]: range(row["support"], row["support_max"] + 1) for row in query.value.to_dicts()}
    exact = dict(zip(again.value["pattern"], again.value["support"], strict=True))
    check(exact and all(exact[pattern] in bounds.get(pattern, ()) for pattern in exact), "a support is out of bounds")
    return {
        "batches": batch_seconds,
        "young": young_seconds,
        "mining": Timed(statistics.mean(mining_seconds)),
        "sizes": sizes,
        "query": query._replace(value=f"{len(bounds):,} patterns for {len(exact):,} that are frequent"),
        "again": again._replace(value=None),
        "on_loaded": on_loaded._replace(value=None),
    }


def megabytes(size):
    return f"{size / 1e6:.2f} MB"


def figures_of(what, fed):
    intake, query = Timed(statistics.mean(fed["batches"])), fed["query"]
    return [
        figure(f"{what}: the summary at its largest", "", max(fed["sizes"]), "<", 17e6, megabytes),
        cost(f"{what}: a batch, against mining it once at ERROR", intake, fed["mining"], 2),
        speedup(f"{what}: all history ({query.value}), against mining the files", query, fed["again"], 20),
        speedup(f"{what}: the same, against mining rows that are loaded", query, fed["on_loaded"], 20),
    ]


def streams(bench):
    """SPEED's experiment (a million transactions of 1,000 items, in 50 batches), and 1,000 batches with drift.

    A batch's time is the mean of 32 (35 to 66, and 969 to 1,000), so that it includes the merging of windows.
    """
    paper = isolated(write_batches, bench.scratch / "paper", 50, 5000, 0)
    drifting = isolated(write_batches, bench.scratch / "drifting", 1000, 1000, 0.1)
    figures = []
    for error, support in (("1%", "10%"), ("0.1%", "1%")):
        figures += figures_of(f"Support {support}, ERROR {error}", isolated(feed, paper, error, support))
    stored = isolated(feed, paper, "0.1%", "1%", bench.scratch / "stream.db")
    figures.append(figures_of("The same with --db", stored)[1])

    fed = isolated(feed, drifting, "1%", "2%", young_batches=66)
    early, late = (Timed(statistics.mean(fed[stream][-32:])) for stream in ("young", "batches"))
    small, large = (max(fed["sizes"][:batches]) for batches in (50, 1000))
    sizes = f"{megabytes(large)} against {megabytes(small)}"
    figures += [
        *figures_of("Drift, support 2%, ERROR 1%", fed),
        cost("Drift: batch 1,000, against batch 50", late, early, 1.5),
        figure("Drift: the summary by batch 1,000, against batch 50", sizes, large / small, "<=", math.log(1000, 50)),
    ]
    print_figures(figures)
