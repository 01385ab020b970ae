"""Runs one peer inside the peers' own Python 3.9: `peer_worker.py PEER INPUT OPTIONS_AS_JSON`.

The last line of its output gives the seconds from file to answer, the seconds then spent on totals, and the totals.
"""

import importlib
import json
import sys
import time


def effspm(library, path, miner, support):
    patterns = getattr(library, miner)(path, minsup=support, preproc=True)["patterns"]
    return lambda: [len(patterns)]


def pycspade(library, path, **options):
    # With less memory it splits the data into partitions, and crashes on some of them.
    text = library.spade(filename=path, parse=False, memsize=1024, **options)["seqstrm"]

    def totals():
        lines = [line.split(" -- ") for line in text.splitlines() if line[:1].isdigit()]
        return summed([(int(counts.split()[0]), len(items.replace("->", "").split())) for items, counts in lines])

    return totals


def seq2pat(library, path, support, span=None, gap=None, prices=None, aggregate=None):
    sequences = numbers_in(path)
    miner = library.Seq2Pat(sequences, max_span=span and span + 1)
    if gap:
        positions = library.Attribute([list(range(len(sequence))) for sequence in sequences])
        miner.add_constraint(gap[0] <= positions.gap() <= gap[1])
    if aggregate:
        function, least, most = aggregate
        miner.add_constraint(least <= getattr(library.Attribute(numbers_in(prices)), function)() <= most)
    patterns = miner.get_patterns(min_frequency=support)
    return lambda: summed([(pattern[-1], len(pattern) - 1) for pattern in patterns])


def numbers_in(path):
    with open(path) as lines:
        return [list(map(int, line.split())) for line in lines]


def summed(rows):
    return [len(rows), sum(support for support, _ in rows), sum(support * length for support, length in rows)]


PEERS = {
    "effspm": (effspm, "effspm"),
    "pycspade": (pycspade, "pycspade.helpers"),
    "seq2pat": (seq2pat, "sequential.seq2pat"),
}

if __name__ == "__main__":
    run, module = PEERS[sys.argv[1]]
    library = importlib.import_module(module)
    began = time.perf_counter()
    count = run(library, sys.argv[2], **json.loads(sys.argv[3]))
    answered = time.perf_counter()
    totals = count()
    print("\n" + json.dumps([answered - began, time.perf_counter() - answered, totals]))
