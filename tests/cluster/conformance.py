"""Hold a real local cluster to one machine on a folder of conformance cases, under each scheme that applies.

    python -m tests.cluster.conformance FOLDER [FAMILY_OR_CASE ...]

A case is one line of FAMILY.jsonl, with its `name`, `files` and `query`. EVE-R and EVE-C cut before every step, so
every occurrence that takes any time has a cut inside it. A sequence that workers read is cut between its periods.
"""

import argparse
import contextlib
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from distributed import Client

import seqql
from seqql.cluster.local import local_cluster
from seqql.cluster.schemes import Scheme
from tests.cluster.conftest import outcome

LAST_STATEMENT = re.compile(r"(?s)(.*;)?\s*((?:MINE|MATCH)\b[^;]*(?:'[^']*'[^;]*)*);?\s*")
AT_EVERY_STEP = patch("seqql.cluster.holdings.STRETCHES_PER_THREAD", 1000)


def verdicts(case, client):
    """For each scheme that applies to the case, whether its rows, their order and its warnings are one machine's."""
    setup, query = LAST_STATEMENT.fullmatch(case["query"]).groups("")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in case["files"].items():
            Path(name).write_text(text, encoding="utf-8")
        with seqql.connect() as alone, seqql.connect(cluster=client) as together:
            for connection in (alone, together):
                outcome(connection, setup)
            wanted = outcome(alone, query)
            for scheme in Scheme:
                plan, _ = outcome(together, f"SET cluster_scheme = '{scheme.value}'; EXPLAIN {query}")
                if isinstance(plan, str) or f"{scheme.value} on" in str(plan):
                    yield scheme.value, not isinstance(plan, str) and repr(outcome(together, query)) == repr(wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    cases = [
        case
        for path in sorted(options.folder.glob("*.jsonl"))
        for case in map(json.loads, path.read_text(encoding="utf-8").splitlines())
        if not options.names or {path.stem, case["name"]} & set(options.names)
    ]
    passed, failed = Counter(), 0
    with AT_EVERY_STEP, local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        for case in cases:
            for scheme, agrees in verdicts(case, client):
                passed[scheme] += agrees
                if not agrees:
                    failed += 1
                    print(f"--- {case['name']} differs under {scheme}\n{case['query']}", flush=True)
    by_scheme = ", ".join(f"{count} under {scheme}" for scheme, count in passed.items())
    print(f"{len(cases)} cases: {passed.total()} runs agree ({by_scheme}), and {failed} differ")
    return 1 if failed or not passed.total() else 0


if __name__ == "__main__":
    sys.exit(main())
