"""Fuzzes one of the file readers with atheris. Every outcome must be a result or a `seqql.Error`.

python -m tests.fuzz.readers FORMAT [libFuzzer's flags, such as -max_total_time=180]
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["seqql"], exclude=["seqql.data.readers.spmf_scan"]):
    import seqql
    import seqql.session.connection
    from seqql.data.readers import files

SEEDS = {
    "csv": [
        b'Title\r\nobject,time,event,price\r\nu,1.5,"a, ""b""",NA\r\n\r\nv,2, "c\nd" ,7\r\n',
        b"object;time;event\n1;13/01/2026 9:05:01,5 PM +02:00;a\n2;Fri, 2 Jan 2026;b\n3;2026-01-02T10:00:00Z;c\n",
    ],
    "json": [
        b'[{"object": 1, "time": 1, "event": ["a", 2]}, {"Event": "\\u00e9", "time": "2.5", "x": {"y": null}}]',
        b'{"object": "u", "time": "2026-01-01", "event": "a"}\n{"event": true, "a/~b": 1e3}\n',
    ],
    "spmf": [b"@ITEM=1=a b\n@ITEM=2=3\n# note\n1 2 -1 3 -1 -2\r\n007 x -1 -1 123456789012345678 -2\n-2\n"],
    "basket": [b"1 10 2 C D\n1 15 0\r\n\n2\t1.5 3 A B C\n"],
    "xes": [
        b'<?xml version="1.0" encoding="UTF-8"?><log><trace><string key="concept:name" value="u"/><event>'
        b'<string key="concept:name" value="a"><int key="n" value="1"/></string>'
        b'<date key="time:timestamp" value="2026-01-01T10:00:00.5+02:00"/></event></trace><event/><trace/></log>'
    ],
}


def read(connection, path, data):
    path.write_bytes(data)
    for statement in ("DESCRIBE $file", "SELECT * FROM $file"):
        try:
            connection.execute(statement, {"file": path}).to_dicts()
        except seqql.Error as error:
            # These name no cause that a user can mend: they come from SQL that we wrote.
            assert not any(sign in str(error) for sign in ("seqql_work", "INTERNAL", "error at or near", "seqql-")), (
                error
            )


def main(target="", *flags):
    if target not in SEEDS:
        sys.exit(f"{__doc__}\nThe formats are {', '.join(SEEDS)}.")
    warnings.simplefilter("ignore", seqql.QueryWarning)
    files.BLOCK = 16  # so that small files have many blocks
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        test = partial(read, seqql.connect(threads=1), Path(folder, f"log.{target}"))
        atheris.Setup(
            [sys.argv[0], "-timeout=60", "-len_control=0", "-max_len=600", *flags, corpus], lambda data: test(data)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
