import pytest

import seqql


@pytest.fixture
def db():
    with seqql.connect() as connection:
        yield connection


@pytest.fixture
def insert(db):
    """Sends batches, each a frame or a list of lists, to the stream s."""

    def send(*batches, clauses="", into=db):
        for batch in batches:
            into.register("batch", batch)
            into.execute(f"INSERT INTO s FROM batch {clauses}")

    return send
