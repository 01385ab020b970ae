"""Dimensions, taxonomies, aggregates, dependencies and classes."""

from itertools import combinations, pairwise, product
from math import isclose
from random import Random

from tests.benchmarks.bench import Timed, best_of, check, from_file, isolated, on_loaded, totals
from tests.benchmarks.generated import clicks, duckdb_connection, literal, parquet, uniform
from tests.benchmarks.peers import python_peer, rewritten, sequences_in, single_events
from tests.benchmarks.report import cost, memory, print_figures, seconds_text, speedup

DIMENSIONS = [f"d{number}" for number in range(8)]
STREAMS = [f"s{number}" for number in range(10)]
VALUES, LONGEST, TOP = 3, 4, 20


def purchases(bench, rows):
    columns = ", ".join(f"'v' || {uniform(column, 10)} AS {column}" for column in DIMENSIONS)
    select = f"SELECT i // 10 AS object, i % 10 AS time, 'e' || {uniform('event', 20)} AS event, {columns}"
    return parquet(bench, f"{select} FROM range({rows}) rows(i)")


def dimensions(bench):
    """Written out, a million rows would be 256 million, so the two ways are compared on a fiftieth of them."""
    mine = "MINE SERIAL EPISODES FROM {} HAVING support >= 2%".format
    pushed_down = f"DIMENSIONS ({', '.join(DIMENSIONS)})"
    small = purchases(bench, 20_000)
    values = ", ".join(f"if(choice & {1 << bit} > 0, {column}, '')" for bit, column in enumerate(DIMENSIONS))
    written_out = f"(SELECT object, time, concat_ws('/', event, {values}) AS event FROM {small}, range(256) c(choice))"
    ours, theirs = (
        isolated(from_file, mine(f"{small} {pushed_down}")),
        isolated(from_file, mine(written_out), repeats=1),
    )
    check(ours.value == theirs.value, f"DIMENSIONS gives {ours.value}, and the written-out rows {theirs.value}")
    yield speedup("8 dimensions on 20,000 rows, against writing out their combinations", ours, theirs, 10)
    large = isolated(from_file, mine(f"{purchases(bench, 10**6)} {pushed_down}"), repeats=1)
    yield memory(f"8 dimensions on 1 million rows, in {seconds_text(large.seconds)}", large.megabytes, 2000)


def taxonomy(bench):
    """Stock codes lie under their first 4, 3 and 2 characters. Regular customers buy from every top group on every
    visit, so the patterns are beyond counting unless their length is bound."""
    log = literal(bench.data / "online_retail.csv.gz")
    codes = f"(SELECT DISTINCT StockCode AS code FROM read_csv({log}, all_varchar = true))"
    levels = ["code", *(f"'level{size}_' || left(code, {size})" for size in (4, 3, 2))]
    edges = " UNION ".join(
        f"SELECT {child} AS child, {parent} AS parent FROM {codes}" for child, parent in pairwise(levels)
    )
    script = f"""CREATE TAXONOMY stock FROM {parquet(bench, edges)} (CHILD child, PARENT parent);
                 MINE PATTERNS FROM {log} (OBJECT CustomerID, TIME InvoiceDate, EVENT StockCode) WITH TAXONOMY stock
                 WHERE length <= 2 HAVING support >= 2%"""
    ours = isolated(from_file, script, repeats=1)
    what = f"A four-level taxonomy on online_retail at 2%, length <= 2: {ours.value.patterns:,} patterns"
    yield memory(f"{what} in {seconds_text(ours.seconds)}", ours.megabytes, 2000)


def of_two_or_more(result):
    return totals(result, shortest=2)


def aggregates(bench):
    source, support = bench.data / "SIGN.spmf", 200
    random = Random(0)
    sequences = [[(item, random.randint(1, 100)) for (item,) in sequence] for sequence in sequences_in(source)]
    log, prices = bench.scratch / "priced.csv", bench.scratch / "prices.txt"
    rows = [f"{n},{time},{item},{price}\n" for n, own in enumerate(sequences) for time, (item, price) in enumerate(own)]
    log.write_text("object,time,event,price\n" + "".join(rows))
    prices.write_text("".join(" ".join(str(price) for _, price in own) + "\n" for own in sequences))
    path = rewritten(bench, source, single_events)
    for function, their_name in (("avg", "average"), ("median", "median")):
        limit = f"{function}(price) BETWEEN 30 AND 70"
        query = f"MINE PATTERNS FROM {literal(log)} WHERE {limit} HAVING support >= {support}"
        ours = isolated(from_file, query, summary=of_two_or_more)
        theirs = python_peer(
            bench, "seq2pat", path, support=support, prices=str(prices), aggregate=(their_name, 30, 70)
        )
        check(ours.value == theirs.totals, f"{limit}: Seq2Pat gives {theirs.totals}, and seqql {ours.value}")
        yield speedup(f"`{limit}` on SIGN with random prices, against Seq2Pat", ours, theirs, 3)


def exhaustive_scores(log):
    """Scores every dependency at lag 1, with one pass of numpy for each pair of sets of columns."""
    import numpy as np

    with duckdb_connection() as connection:
        columns = list(connection.sql(f"SELECT {', '.join(STREAMS)} FROM {log} ORDER BY time").fetchnumpy().values())
    sides = [
        (size, np.ravel_multi_index(chosen, [VALUES] * size))
        for size in range(1, LONGEST)
        for chosen in combinations(columns, size)
    ]
    scores = []
    for (size, earlier), (other_size, later) in product(sides, repeat=2):
        if size + other_size <= LONGEST:
            pairs = earlier[:-1] * VALUES**other_size + later[1:]
            both = np.bincount(pairs, minlength=VALUES ** (size + other_size)).reshape(VALUES**size, -1)
            left, right, total = both.sum(1, keepdims=True), both.sum(0, keepdims=True), len(pairs)
            observed = (both, left - both, right - both, total - left - right + both)
            margins = product((left, total - left), (right, total - right))
            cells = (
                o * np.log(np.maximum(o, 1) * total / (r * c)) for o, (r, c) in zip(observed, margins, strict=True)
            )
            scores.append(2 * sum(cells)[both > 0])
    return np.sort(np.concatenate(scores))[::-1][:TOP].tolist()


def exhaustive_search(log):
    return best_of(1, lambda: exhaustive_scores(log))


def scores_of(result):
    return result["g"]


def dependencies(bench):
    """Each of the first three streams repeats, half of the time, what another did one step before."""
    noise = ", ".join(f"{uniform(stream, VALUES)} AS {stream}" for stream in STREAMS)
    planted = ", ".join(
        f"if({uniform(f'copy{n}', 2)} = 0, lag(s{n + 5}, 1, 0) OVER (ORDER BY i), s{n}) AS s{n}" for n in range(3)
    )
    log = parquet(
        bench,
        f"SELECT i AS time, * EXCLUDE (i) REPLACE ({planted}) FROM (SELECT i, {noise} FROM range(100000) rows(i))",
    )
    query = f"MINE DEPENDENCIES FROM {log} OVER ({', '.join(STREAMS)}) LAG 1 WHERE length <= {LONGEST} LIMIT {TOP}"
    ours, theirs = isolated(from_file, query, summary=scores_of), isolated(exhaustive_search, log)
    is_same = all(isclose(*pair, rel_tol=1e-7) for pair in zip(ours.value, theirs.value, strict=True))
    check(is_same, f"MSDD scores {ours.value}, and exhaustive search {theirs.value}")
    yield speedup(
        f"The top {TOP} dependencies of 10 streams of 100,000 steps, against exhaustive search", ours, theirs, 10
    )


def classes(bench):
    rows = f"SELECT *, hash(object) % 2 AS class FROM {clicks(bench, 10**6)}"
    sources = {"log": rows, **{f"class{number}": f"FROM ({rows}) WHERE class = {number}" for number in (0, 1)}}
    setup = ";".join(f"CREATE SEQUENCES {name} FROM {parquet(bench, select)}" for name, select in sources.items())
    queries = [
        f"MINE PATTERNS FROM {tail} HAVING support >= 0.2%" for tail in ("log GROUP BY class", "class0", "class1")
    ]
    together, *alone = isolated(on_loaded, setup, queries)
    check(
        together.value.support_sum == sum(each.value.support_sum for each in alone), "classes differ when mined alone"
    )
    yield cost(
        "`GROUP BY` with two classes, against mining each", together, Timed(sum(each.seconds for each in alone)), 2
    )


def attributes(bench):
    """Dimensions, a taxonomy, aggregate limits, dependencies and classes, each against the way without them."""
    print_figures(
        row for measure in (dimensions, taxonomy, aggregates, dependencies, classes) for row in measure(bench)
    )
