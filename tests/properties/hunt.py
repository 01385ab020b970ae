"""For a longer hunt, SEQQL_TEST_SCALE multiplies the number of examples and SEQQL_TEST_SEED changes them.

`make hunt` sets both, and turns on the kernels' bounds checks.
"""

import os

SCALE = float(os.environ.get("SEQQL_TEST_SCALE", "1"))
SEED = os.environ.get("SEQQL_TEST_SEED", "0")


def scaled(count):
    return max(1, round(count * SCALE))
