"""`seqql compile`: a tiny query of each kind, so that its search is compiled before anyone waits for it."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from pathlib import Path

from seqql.cli.messages import say
from seqql.language.script import statements
from seqql.session.connection import Connection

FILES = {
    "rows.csv": "object,time,event\n1,1,a\n1,2,b\n1,3,b\n2,1,a\n2,2,b\n2,3,c\n",
    "sequences.spmf": "1 -1 2 -1 -2\n1 -1 2 -1 -2\n",
}
WINDOWS = "FROM 'rows.csv' WHERE span <= 2 COUNT BY WINDOWS"
QUERIES = {
    "patterns": ["MINE CLOSED PATTERNS FROM 'sequences.spmf'"],
    "shapes and timing limits": ["MINE PATTERNS FROM 'rows.csv' DIMENSIONS (time) MATCHING a ~> b WHERE gap <= 2"],
    "matches and counting methods": [
        "MINE PATTERNS FROM 'rows.csv' COUNT BY DISTINCT OCCURRENCES",
        "MATCH a FROM 'rows.csv'",
    ],
    "episodes": [f"MINE PARALLEL EPISODES {WINDOWS}"],
    "dependencies": ["MINE DEPENDENCIES FROM 'rows.csv' OVER (event) LAG 1 LIMIT 1"],
    "the strategies that USING names": [
        *(f"MINE {kind} EPISODES {WINDOWS} USING winepi" for kind in ("SERIAL", "PARALLEL")),
        *(f"MINE PATTERNS FROM 'rows.csv' MATCHING a ~> b USING {name}" for name in ("cspade", "gsp", "spirit_r")),
    ],
}


def main(options: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="seqql-") as folder, Connection() as connection:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        for number, (purpose, queries) in enumerate(QUERIES.items(), 1):
            say(f"compiling {number} of {len(QUERIES)}: {purpose}")
            for query in queries:
                connection.run(statements(query), folder=Path(folder)).to_dicts()
    return 0
