import pytest

import seqql


@pytest.fixture(scope="module")
def connections():
    """A connection for each number of threads."""
    with seqql.connect(threads=1) as single, seqql.connect(threads=2) as double:
        yield {1: single, 2: double}
