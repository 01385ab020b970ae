"""Runs suites of benchmarks side by side, checks that the answers agree, and prints Markdown."""

import argparse
import inspect
import os
import platform
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from tests.benchmarks.attributes import attributes
from tests.benchmarks.bench import Bench
from tests.benchmarks.cluster import cluster
from tests.benchmarks.costs import loading, session, startup
from tests.benchmarks.episodes import episodes
from tests.benchmarks.features import features
from tests.benchmarks.formats import formats
from tests.benchmarks.shapes import shapes
from tests.benchmarks.streams import streams
from tests.benchmarks.workloads import against_peers, against_strategies

SUITES = {
    "workloads": against_peers,
    "startup": startup,
    "loading": loading,
    "formats": formats,
    "planner": against_strategies,
    "features": features,
    "shapes": shapes,
    "episodes": episodes,
    "attributes": attributes,
    "session": session,
    "cluster": cluster,
    "streams": streams,
}


def parsed_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12}{suite.__doc__.splitlines()[0]}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all of them")
    add("--data", type=Path, default=Path(__file__).parents[3] / "shared/data", help="default: ../shared/data")
    add("--cache", type=Path, default=user_cache_path("seqql-benchmarks"), help="for the peers and generated logs")
    add("--only", default="", metavar="TEXT", help="run only the workloads whose query holds this text")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the workloads' ratios")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(SUITES)}")
    if not (arguments.data / "workloads.jsonl").is_file():
        parser.error(f"{arguments.data} holds no workloads.jsonl; name the data folder with --data")
    return arguments


def main():
    arguments = parsed_arguments()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            arguments.data.resolve(), arguments.cache.resolve(), Path(scratch), arguments.only, arguments.chart
        )
        for name in arguments.suites or SUITES:
            print(f"## {name}\n\n{inspect.getdoc(SUITES[name])}\n", flush=True)
            SUITES[name](bench)


if __name__ == "__main__":
    main()
