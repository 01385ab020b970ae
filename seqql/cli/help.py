"""The REPL's `.help`: its commands, and an example of each clause."""

from __future__ import annotations

from textwrap import indent

from seqql.errors import Error, did_you_mean

COMMANDS = {
    ".help": ("[TOPIC]", "show this, or an example of a clause"),
    ".tables": ("", "list what CREATE has made"),
    ".read": ("FILE", "run a query file"),
    ".format": ("[NAME]", "write results as table, csv, json, jsonl or spmf"),
    ".rows": ("[N|all]", "show this many rows of a table"),
    ".timer": ("[on|off]", "say how long each input took"),
    ".quit": ("", "leave; so does Ctrl-D"),
}

# What each topic is for, and an example that runs in the folder of examples once `from`'s has.
TOPICS = {
    "from": (
        "Name a file, a table or a (SELECT ...), and say which columns play which role. CREATE SEQUENCES keeps it.",
        "CREATE SEQUENCES shop FROM 'shop.csv' (OBJECT customer, TIME ts, EVENT action);",
    ),
    "describe": ("See a source's objects, events and time range.", "DESCRIBE shop;"),
    "mine": (
        "Find PATTERNS, SERIAL or PARALLEL EPISODES, or RULES. CLOSED and MAXIMAL drop what longer patterns imply.",
        "MINE CLOSED PATTERNS FROM shop HAVING support >= 40%;",
    ),
    "matching": (
        "Keep one shape: _ is any event, -> is next in the pattern, ~> allows more between, | is a choice.",
        "MINE PATTERNS FROM shop MATCHING payment_failed ~[gap <= 1 day]~> (cancel | refund) LIMIT 5;",
    ),
    "define": (
        "Name a condition on a row, and use it as an event.",
        "MINE PATTERNS FROM shop MATCHING big -> cancel DEFINE big AS amount > 100;",
    ),
    "where": (
        "Limit timing (gap, span, spread, NO ... AFTER), aggregates, and the pattern (length, size, width, CONTAINS).",
        "MINE PATTERNS FROM shop WHERE gap <= 1 hour AND length = 3 AND CONTAINS search LIMIT 5;",
    ),
    "count": (
        "Count OBJECTS, WINDOWS, MINIMAL WINDOWS, OVERLAPPING OCCURRENCES, DISTINCT OCCURRENCES or STARTS.",
        "MINE PATTERNS FROM shop MATCHING login -> view WHERE span <= 1 hour COUNT BY DISTINCT OCCURRENCES;",
    ),
    "group": (
        "Mine each class of objects, and compare it with the rest.",
        "MINE PATTERNS FROM shop WHERE length <= 2 GROUP BY outcome HAVING support >= 20% AND growth >= 3 LIMIT 5;",
    ),
    "having": (
        "Filter on the result's columns. A percentage of support compares the frequency.",
        "MINE PATTERNS FROM shop HAVING support >= 30% AND length >= 4;",
    ),
    "order": ("Sort by result columns.", "MINE PATTERNS FROM shop HAVING support >= 30% ORDER BY length DESC LIMIT 5;"),
    "limit": ("Keep the first rows. By support it needs no threshold.", "MINE PATTERNS FROM shop LIMIT 10;"),
    "using": (
        "Choose the algorithm. It changes the speed, never the answer.",
        "MINE PATTERNS FROM shop HAVING support >= 60% USING cspade;",
    ),
    "rules": (
        "Split a pattern into a cause and an effect, with confidence and lift.",
        "MINE RULES FROM shop MATCHING _ => cancel WHERE span <= 2 days ORDER BY lift DESC LIMIT 5;",
    ),
    "match": ("List who had a pattern, and when.", "MATCH payment_failed -> refund FROM shop LIMIT 5;"),
    "graph": (
        "Name nodes and join them: ALL NODES needs each of them, ANY PATH one way through.",
        "MINE PATTERNS FROM shop MATCHING ALL NODES f:payment_failed -> r:retry, f -[gap <= 1 day]-> x:_ LIMIT 5;",
    ),
    "granularity": (
        "Measure time in your own units.",
        "CREATE GRANULARITY shift EVERY 8 hours STARTING '2026-01-01 06:00';\n"
        "MINE PATTERNS FROM shop MATCHING payment_failed -[gap <= 1 shift]-> _;",
    ),
    "taxonomy": (
        "Let each event also stand for its ancestors.",
        "CREATE TAXONOMY kinds FROM 'book_kinds.csv' (CHILD child, PARENT parent);\n"
        "MINE PATTERNS FROM 'bookshop.csv' (OBJECT customer, TIME day, EVENT genre) WITH TAXONOMY kinds\n"
        "MATCHING UNDER science -> fiction;",
    ),
    "dimensions": (
        "Refine events by the attributes of their rows.",
        "MINE PATTERNS FROM 'bookshop.csv' (OBJECT customer, TIME day, EVENT item) DIMENSIONS (genre, price) LIMIT 5;",
    ),
    "profile": (
        "Refine patterns by the attributes of their objects.",
        "MINE PATTERNS FROM shop PROFILE (plan) MATCHING payment_failed -> cancel;",
    ),
    "dependencies": (
        "Find which values in some columns predict which later values.",
        "MINE DEPENDENCIES FROM 'plant.csv' (TIME t) OVER (pump, valve, alarm) LAG 2 LIMIT 3;",
    ),
    "stream": (
        "Summarise batches as they come, and ask what was frequent in any range of them.",
        "CREATE STREAM recent (ERROR 1%) WHERE length <= 3;\n"
        "INSERT INTO recent FROM shop;\n"
        "MINE MAXIMAL PATTERNS FROM recent LAST 8 BATCHES HAVING support >= 30%;",
    ),
    "select": (
        "Keep a result as a table, and query it in SQL.",
        "CREATE TABLE common AS (MINE PATTERNS FROM shop HAVING support >= 30%);\n"
        "SELECT length, count(*) FROM common GROUP BY length ORDER BY length;\n"
        "SELECT * FROM (MINE PATTERNS FROM shop LIMIT 50) WHERE pattern LIKE '%cart%';",
    ),
    "copy": (
        "Write a result as csv, tsv, json, jsonl, parquet, spmf or html.",
        "COPY (MINE PATTERNS FROM shop LIMIT 20) TO 'common.html';",
    ),
    "explain": ("See the plan. ANALYZE runs it and adds the figures.", "EXPLAIN MINE PATTERNS FROM shop LIMIT 5;"),
    "set": (
        "Change threads, max_patterns, memory_limit, timeout, escape_formulas or cluster_scheme.",
        "SET memory_limit = '2GB';",
    ),
    "drop": ("Forget sequences, a table, a stream, a taxonomy or a granularity.", "DROP SEQUENCES shop;"),
}


def help_text(words: str) -> str:
    if not words:
        commands = "\n".join(f"  {f'{name} {argument}':<18} {does}" for name, (argument, does) in COMMANDS.items())
        return (
            "End a statement with ; and press Enter. Tab completes, and Ctrl-C cancels.\n\n"
            f"  {TOPICS['from'][1]}\n  {TOPICS['mine'][1]}\n\n{commands}\n\nTopics: {', '.join(TOPICS)}"
        )
    topic = next((word for word in words.lower().split() if word in TOPICS), None)
    if topic is None:
        hint = did_you_mean(words, TOPICS) or f"the topics are {', '.join(TOPICS)}"
        raise Error(f"there is no help on {words}", hint=hint)
    purpose, example = TOPICS[topic]
    return f"{purpose}\n\n{indent(example, '  ')}"
