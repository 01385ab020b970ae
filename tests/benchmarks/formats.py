"""Every way in and out of seqql, each against DuckDB's own or the nearest plain case."""

import gzip
import os
import warnings
import zlib
from functools import partial
from xml.parsers import expat

import seqql
from tests.benchmarks.bench import best_of, check, isolated
from tests.benchmarks.generated import clicks, duckdb_connection, literal, skewed, uniform
from tests.benchmarks.report import print_table, seconds_text

ROWS = 500_000
FEW_ROWS = 10**5  # for the formats that no one uses for large logs
REPEATS = 2
STEPS = "SELECT object, time, count(*) AS size, string_agg(event[6:], ' ') AS items FROM log GROUP BY ALL"
LINES = "(FORMAT csv, HEADER false, QUOTE '', DELIMITER '\1')"


def timed_as(time_format):
    return f"SELECT * REPLACE (strftime(time, '{time_format}') AS time) FROM log"


def attribute(index):
    return f"{skewed(f'a{index}', 1000)}::VARCHAR || '{'.5' if index % 2 else 'x'}' AS a{index}"


# Each is what DuckDB copies, and how. `log` holds the clicks.
FILES = {
    "plain.csv": ("FROM log", ""),
    "plain.tsv": ("FROM log", "(DELIMITER '\t')"),
    "plain.csv.gz": ("FROM log", ""),
    "plain.parquet": ("FROM log", ""),
    "plain.json": ("FROM log", "(ARRAY)"),
    "plain.jsonl": ("FROM log", "(FORMAT json)"),
    "small.csv": ("FROM log LIMIT 100", ""),
    "quoted.csv": ("FROM log", "(FORCE_QUOTE *, NEW_LINE '\\r\\n')"),
    "accents.csv": ("SELECT * REPLACE (event || 'é' AS event) FROM log", ""),
    "wide.csv": (f"SELECT *, {', '.join(map(attribute, range(100)))} FROM log LIMIT {FEW_ROWS}", ""),
    "many_csv": (f"SELECT *, i % 200 AS part FROM log LIMIT {FEW_ROWS}", "(FORMAT csv, PARTITION_BY part)"),
    "many_parquet": (f"SELECT *, i % 200 AS part FROM log LIMIT {FEW_ROWS}", "(FORMAT parquet, PARTITION_BY part)"),
    "day_first.csv": (timed_as("%d/%m/%Y %H:%M:%S"), ""),
    "twelve_hours.csv": (timed_as("%-m/%-d/%Y %-I:%M %p"), ""),
    "offsets.csv": (timed_as("%Y-%m-%dT%H:%M:%S.%g+02:00"), ""),
    "integers.csv": ("SELECT * REPLACE (epoch(time)::BIGINT AS time) FROM log", ""),
    "decimals.csv": ("SELECT * REPLACE (epoch(time) / 8 AS time) FROM log", ""),
    "lists.csv": (f"SELECT * REPLACE (event || ' page_' || i % 7 AS event) FROM log LIMIT {ROWS // 2}", ""),
    "attributes.csv": (f"SELECT *, i AS serial, {uniform('price', 10**5)} / 100 AS price FROM log", ""),
    "objects.csv": ("SELECT * REPLACE ('user_' || hash(i) AS object) FROM log", ""),
    "events.csv": ("SELECT * REPLACE ('page ' || hash(i) AS event) FROM log", ""),
    "numbers.parquet": ("SELECT object[6:]::INT AS object, time, event[6:]::INT AS event FROM log", ""),
    "edges.csv": (f"SELECT 'page_' || i AS child, 'page_' || i // 10 AS parent FROM range(1, {FEW_ROWS}) t(i)", ""),
    "periods.csv": (f"SELECT to_timestamp(i) AS a, to_timestamp(i + 1) AS b FROM range({FEW_ROWS}) t(i)", ""),
    "plain.basket": (f"SELECT concat_ws(' ', object, epoch_ms(time), size, items) FROM ({STEPS})", LINES),
    "plain.spmf": (f"SELECT string_agg(items, ' -1 ' ORDER BY time) || ' -1 -2' FROM ({STEPS}) GROUP BY object", LINES),
    "words.spmf": ("SELECT string_agg(event, ' -1 ' ORDER BY time) || ' -1 -2' FROM log GROUP BY object", LINES),
}


def write_files(folder, log):
    import openpyxl

    draft = folder.with_suffix(".partial")
    draft.mkdir(exist_ok=True)
    with duckdb_connection() as connection:
        connection.execute(f"CREATE TABLE log AS SELECT *, row_number() OVER () AS i FROM {log}")
        for name, (select, options) in FILES.items():
            connection.execute(
                f"COPY (SELECT COLUMNS(lambda name: name != 'i') FROM ({select})) TO {literal(draft / name)} {options}"
            )
        rows = connection.execute(f"SELECT object, time, event FROM log ORDER BY ALL LIMIT {FEW_ROWS}").fetchall()
    book = openpyxl.Workbook(write_only=True)
    sheet, traces = book.create_sheet(), {}
    for owner, time, event in [("object", "time", "event"), *rows]:
        sheet.append([owner, time, event])
    for owner, time, event in rows:
        attributes = f'<string key="concept:name" value="{event}"/><date key="time:timestamp" value="{time}"/>'
        traces.setdefault(owner, [f'<string key="concept:name" value="{owner}"/>']).append(
            f"<event>{attributes}</event>"
        )
    book.save(draft / "plain.xlsx")
    text = "".join("<trace>" + "\n".join(lines) + "</trace>" for lines in traces.values())
    (draft / "plain.xes.gz").write_bytes(gzip.compress(f"<log>{text}</log>".encode()))
    with seqql.connect(draft / "stored.db") as database:
        database.execute(f"CREATE OR REPLACE SEQUENCES log FROM {literal(draft / 'plain.csv')}")
    draft.rename(folder)


def load(source, statement="DESCRIBE {}", tables=None, path=None):
    """A new connection, so that nothing is loaded already."""
    with seqql.connect(path, threads=2) as connection:
        for name, table in (tables or {}).items():
            connection.register(name, table)
        return len(connection.execute(statement.format(source)))


def sort(table, columns="object, time, event", frame=None):
    """DuckDB reads with its own reader and sorts, which is the least that makes sequences of rows."""
    with duckdb_connection() as connection:
        if frame is not None:
            connection.register(table, frame)
        connection.execute(f"CREATE TABLE sorted AS FROM {table} ORDER BY {columns}")


def sources(data):
    import fastexcel
    import polars

    def file(what, name):
        return what, partial(load, f"'{name}'"), "DuckDB", partial(sort, f"'{name}'")

    def frame(what, table):
        return what, partial(load, "log", tables={"log": table}), "DuckDB", partial(sort, "log", frame=table)

    def public(name, *columns):
        path, roles = literal(data / name), "OBJECT {}, TIME {}, EVENT {}".format(*columns)
        return name, partial(load, f"{path} ({roles})"), "DuckDB", partial(sort, path, ", ".join(columns))

    def parse_xml():
        with gzip.open("plain.xes.gz") as xml:
            expat.ParserCreate().ParseFile(xml)

    load("'small.csv'")  # imports DuckDB
    yield file("CSV", "plain.csv")
    yield file("CSV, 100 rows", "small.csv")
    yield file("CSV, all quoted, with CRLF", "quoted.csv")
    yield file("CSV with accents", "accents.csv")
    yield file("CSV, 100,000 rows of 103 columns", "wide.csv")
    yield file("CSV, an object to a row", "objects.csv")
    yield file("CSV, a different event in each row", "events.csv")
    yield file("CSV, 100,000 rows in 200 files", "many_csv/*/*.csv")
    yield file("CSV in gzip", "plain.csv.gz")
    yield file("TSV", "plain.tsv")
    yield file("Parquet", "plain.parquet")
    yield file("Parquet of integers", "numbers.parquet")
    yield file("Parquet, 100,000 rows in 200 files", "many_parquet/*/*.parquet")
    yield file("JSON", "plain.json")
    yield file("JSON Lines", "plain.jsonl")
    yield public("online_retail.csv.gz", "CustomerID", "InvoiceDate", "StockCode")
    yield public("sepsis.csv", "case_id", "timestamp", "activity")
    table = polars.read_parquet("plain.parquet")
    yield frame("Polars", table)
    yield frame("pandas", table.to_pandas())
    yield frame("Arrow", table.to_arrow())
    lists = table.group_by("object").agg("event")["event"].to_list()
    plain = "CSV", partial(load, "'plain.csv'")
    yield "Lists of lists", partial(load, "log", tables={"log": lists}), *plain
    yield "SPMF", partial(load, "'plain.spmf'"), *plain
    yield "SPMF of words", partial(load, "'words.spmf'"), *plain
    yield "Baskets", partial(load, "'plain.basket'"), *plain
    yield "A `SELECT` over CSV", partial(load, "(SELECT * FROM 'plain.csv' WHERE event != 'page_1')"), *plain
    yield "Sequences in a database file", partial(load, "log", path="stored.db"), *plain
    yield "`CREATE SEQUENCES`", partial(load, "'plain.csv'", "CREATE SEQUENCES log FROM {}"), *plain
    yield (
        "xlsx, 100,000 rows",
        partial(load, "'plain.xlsx'"),
        "fastexcel",
        lambda: fastexcel.read_excel("plain.xlsx").load_sheet(0),
    )
    yield "XES, 100,000 rows", partial(load, "'plain.xes.gz'"), "bare expat", parse_xml


def roles(_data):
    mine = "MINE PATTERNS FROM {} MATCHING page_1 -> page_2"
    cases = {
        "Day-first dates": ("'day_first.csv'",),
        "Day-first dates with a `FORMAT`": ("'day_first.csv' (TIME time FORMAT '%d/%m/%Y %H:%M:%S')",),
        "Month-first dates with AM and PM": ("'twelve_hours.csv'",),
        "Offsets": ("'offsets.csv'",),
        "`TIMEZONE`": ("'plain.csv' (TIMEZONE 'Europe/Helsinki')",),
        "Integer times": ("'integers.csv'",),
        "Epoch seconds": ("'integers.csv' (TIME time FORMAT '%s')",),
        "Decimal times": ("'decimals.csv'",),
        "`OBJECT NONE`": ("'plain.csv' (OBJECT NONE)",),
        "`TIME ROW`": ("'plain.csv' (TIME ROW)",),
        "`THEN ROW`": ("'plain.csv' (TIME time THEN ROW)",),
        "`THEN` a column": ("'attributes.csv' (TIME time THEN serial)",),
        "`SPLIT`": ("'lists.csv' (SPLIT ' ')",),
        "Several columns in a role": ("'plain.csv' (OBJECT (object, event), EVENT (event, object))",),
        "`SESSION GAP`, with a `MATCH`": ("'plain.csv' (SESSION GAP 30 minutes)", "MATCH page_1 FROM {}"),
        "A different event in each row, mined": ("'events.csv'", "MINE PATTERNS FROM {} WHERE length = 1 LIMIT 9"),
        "`DEFINE` on a number": ("'attributes.csv'", mine + " -> x DEFINE x AS price > 990"),
        "`DEFINE` on a time": ("'day_first.csv'", mine + " -> x DEFINE x AS hour(time) = 3"),
        "`avg` of a number": ("'attributes.csv'", mine + " WHERE avg(price) > 900"),
        "Business days": ("'plain.csv' (TIMEZONE 'Europe/Helsinki')", mine + " WHERE gap <= 1 business_day"),
        "A taxonomy of 100,000 edges": ("'edges.csv'", "CREATE TAXONOMY t FROM {} (CHILD child, PARENT parent)"),
        "A granularity of 100,000 periods": ("'periods.csv'", "CREATE GRANULARITY g FROM {} (START a, END b)"),
    }
    plain = partial(load, "'plain.csv'")
    for what, arguments in cases.items():
        yield what, partial(load, *arguments), "CSV", plain


def outputs(data):
    """Each time includes the mining."""
    query = f"MINE PATTERNS FROM {literal(data / 'SIGN.spmf')} HAVING support >= 35"
    with seqql.connect(threads=2) as connection:
        run = connection.execute
        check(len(run(query)) >= 10**6, "fewer than a million patterns to write")
        mining = "mining alone", lambda: len(run(query))
        for extension in ("csv", "json", "jsonl", "parquet", "spmf"):
            yield f"`COPY` to {extension}", partial(run, f"COPY ({query}) TO 'out.{extension}'"), *mining
        for method in ("to_arrow", "to_polars", "to_pandas", "to_dicts"):
            yield f"`{method}()`", lambda method=method: len(getattr(run(query), method)()), *mining
        yield "`CREATE TABLE`", partial(run, f"CREATE OR REPLACE TABLE t AS ({query})"), *mining


def survey(cases, data, only, folder):
    os.chdir(folder)
    warnings.simplefilter("ignore")
    load(literal(data / "SIGN.spmf"))
    known = {}

    def rows():
        for what, ours, plain_name, plain in cases(data):
            if only in what:
                known[plain] = known.get(plain) or best_of(REPEATS, plain).seconds
                seconds = best_of(REPEATS, ours).seconds
                yield (
                    what,
                    seconds_text(seconds),
                    plain_name,
                    seconds_text(known[plain]),
                    f"{seconds / known[plain]:.2f}x",
                )

    print_table(("What", "seqql", "Against", "Takes", "Cost"), rows())


def formats(bench):
    """Loading 500,000 rows in each format and role, and writing a million patterns to each destination."""
    folder = bench.cache / f"formats-{zlib.crc32(repr(FILES).encode()):08x}"
    if not folder.exists():
        isolated(write_files, folder, clicks(bench, ROWS))
    for cases, place in ((sources, folder), (roles, folder), (outputs, bench.scratch)):
        isolated(survey, cases, bench.data, bench.only, place)
