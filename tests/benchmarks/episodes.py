"""Episodes in long logs, and rules."""

import csv
from collections import defaultdict

from tests.benchmarks.bench import check, from_file, isolated, on_loaded
from tests.benchmarks.generated import alarms, literal
from tests.benchmarks.peers import spmf_process
from tests.benchmarks.report import cost, figure, megabytes_text, print_figures, speedup
from tests.benchmarks.shapes import supports

WINDOW, SUPPORT = 600, 60
# SPMF's MINEPI compares boxed integers by identity, and so loses candidates once a level has more than 128 episodes.
EXACT_MINEPI = ("-XX:AutoBoxCacheMax=1000000",)
SHARES = {
    "WINDOWS": "0.2%",
    "MINIMAL WINDOWS": "0.02%",
    "OVERLAPPING OCCURRENCES": "1%",
    "DISTINCT OCCURRENCES": "0.1%",
}


def timestamped_sets(bench, log, by_device):
    """SPMF reads one sequence, so devices are laid end to end, further apart than any window."""
    with log.open() as lines:
        rows = [(int(row["device_id"]), int(row["start_timestamp"]), row["alarm_id"]) for row in csv.DictReader(lines)]
    spacing = (max(time for _, time, _ in rows) + 2 * WINDOW) * by_device
    events = defaultdict(set)
    for device, time, alarm in rows:
        events[device * spacing + time].add(alarm)
    path = bench.scratch / "alarms.txt"
    path.write_text("".join(f"{' '.join(sorted(events[time]))}|{time}\n" for time in sorted(events)))
    return path


def against_minepi(bench, by_device):
    log = bench.data / "alarms_18V_55N_Wireless.csv"
    roles = f"OBJECT {'device_id' if by_device else 'NONE'}, TIME start_timestamp, EVENT alarm_id"
    query = f"""MINE SERIAL EPISODES FROM {literal(log)} ({roles})
                WHERE span < {WINDOW} COUNT BY MINIMAL WINDOWS HAVING support >= {SUPPORT}"""
    ours = isolated(from_file, query, summary=supports)
    path = timestamped_sets(bench, log, by_device)
    theirs = spmf_process(bench, "MINEPI", path, SUPPORT, WINDOW, "false", java_options=EXACT_MINEPI)
    check({" -> ".join(events): support for events, support in theirs.value} == ours.value, "MINEPI's episodes differ")
    what = (
        f"{len(ours.value):,} alarm episodes {'by device' if by_device else 'in one sequence'}, against SPMF's MINEPI"
    )
    return speedup(what, ours, theirs, 10)


def growth(bench, method):
    clauses = f"WHERE span <= 20 COUNT BY {method} HAVING support >= {SHARES[method]}"
    small, large = (
        isolated(from_file, f"MINE SERIAL EPISODES FROM {alarms(bench, rows)} {clauses}", repeats=2)
        for rows in (10**5, 10**6)
    )
    what = f"`{method}` on 1 million rows ({large.value.patterns:,} episodes), against 100,000"
    yield cost(what, large, small, 12)
    measured = f"{megabytes_text(large.megabytes)} against {megabytes_text(small.megabytes)}"
    yield figure(f"{what}: peak memory", measured, large.megabytes / small.megabytes, "<=", 12)


def rules_against_patterns(what, source, clauses):
    queries = [f"MINE {target} FROM log {clauses}" for target in ("RULES", "PATTERNS")]
    rules, patterns = isolated(on_loaded, f"CREATE SEQUENCES log FROM {source}", queries)
    return cost(f"{rules.value.patterns:,} rules {what}, against their patterns", rules, patterns, 2)


def figures(bench):
    yield from (against_minepi(bench, by_device) for by_device in (False, True))
    for method in SHARES:
        yield from growth(bench, method)
    yield rules_against_patterns("on LEVIATHAN", literal(bench.data / "LEVIATHAN.spmf"), "HAVING support >= 100")
    for method in ("WINDOWS", "MINIMAL WINDOWS"):
        clauses = f"WHERE span <= 20 COUNT BY {method} HAVING support >= {SHARES[method]}"
        yield rules_against_patterns(f"by `{method}`", alarms(bench, 10**5), clauses)


def episodes(bench):
    """Episodes against SPMF's MINEPI, ten times the log under each method, and rules against patterns."""
    print_figures(figures(bench))
