"""Stopping, dying, and clusters that cannot serve."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import seqql

# Every pattern of these objects is frequent and none is long enough, so the search holds nothing and never ends.
ENDLESS = "MINE PATTERNS FROM endless WHERE length >= 100"
SHOP = "FROM 'shop.csv' (OBJECT customer, TIME ts, EVENT action)"


def busy_workers(client):
    return [
        address for address, count in client.run(lambda dask_worker: dask_worker.state.executing_count).items() if count
    ]


def test_ctrl_c_stops_the_workers_and_leaves_the_connection_usable(client):
    presses = [KeyboardInterrupt]

    def interrupt(stage, share):
        if presses and stage == "searching" and len(busy_workers(client)) == 2:
            raise presses.pop()

    with seqql.connect(cluster=client, on_progress=interrupt) as connection:
        connection.register("endless", [[f"e{number}" for number in range(60)]] * 5)
        with pytest.raises(KeyboardInterrupt):
            connection.execute(ENDLESS)
        while busy_workers(client):
            time.sleep(0.05)
        assert len(connection.execute("MINE PATTERNS FROM endless WHERE length = 1")) == 60


@pytest.mark.parametrize(
    ("scheme", "when"), [("EVE-S", "searching"), ("EVECAN", "searching"), ("EVE-C", "counting length 2")]
)
def test_a_killed_worker_changes_nothing(client, examples, scheme, when):
    query, killed = f"MINE RULES {SHOP} WHERE length <= 3 HAVING support >= 10%", []

    def kill(stage, share):
        if stage == when and not killed:
            holder = max((held := client.has_what()), key=lambda address: len(held[address]))
            killed.append(client.run(os.getpid)[holder])
            psutil.Process(killed[0]).kill()

    with seqql.connect(cluster=client, on_progress=kill) as connection:
        rows = connection.execute(f"SET cluster_scheme = '{scheme}'; {query}").to_dicts()
    client.wait_for_workers(2)
    assert killed
    assert rows == seqql.query(query).to_dicts() != []


def test_an_unreachable_address():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(seqql.Error, match=f"cannot reach a Dask scheduler at {address}"):
            seqql.connect(cluster=address)


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that means another file in each process")
def test_a_file_that_workers_cannot_see(client, examples):
    (examples / "ours.csv").write_text("object,time,event\nann,1,login\n")
    with pytest.raises(seqql.DataError, match=r"the worker at .* cannot see .*ours\.csv"):
        seqql.query("MATCH login FROM '/proc/self/cwd/ours.csv'", cluster=client)


def test_another_version_on_a_worker(client, tmp_path):
    (tmp_path / "seqql-0.0.1.dist-info").mkdir()
    (tmp_path / "seqql-0.0.1.dist-info/METADATA").write_text("Name: seqql\nVersion: 0.0.1\n")
    worker = [min(client.nthreads())]
    client.run(lambda: sys.path.insert(0, str(tmp_path)), workers=worker)
    try:
        with pytest.raises(seqql.Error, match=f"the worker at {worker[0]} has seqql 0.0.1"):
            seqql.query("MINE PATTERNS FROM log", {"log": [["a"], ["a"]]}, cluster=client.scheduler.address)
    finally:
        client.run(lambda: sys.path.remove(str(tmp_path)), workers=worker)


def test_workers_read_no_file_for_a_connection_that_may_not(client, examples):
    with seqql.connect(cluster=client, allow_files=False) as connection:
        connection.register("log", [["a"], ["a"]])
        for query in (f"MATCH login {SHOP}", "MATCH x FROM log DEFINE x AS event IN (FROM read_text('shop.csv'))"):
            with pytest.raises(seqql.QueryError, match=r"allow_files=False|disabled"):
                connection.execute(query)
        assert len(connection.execute("MATCH a FROM log")) == 2


def test_a_local_cluster_listens_on_loopback_only_and_ends_with_its_connection():
    def listeners():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {each.laddr for process in processes for each in process.net_connections() if each.status == "LISTEN"}

    before = listeners()
    with seqql.connect(cluster="local", threads=1):
        assert {address.ip for address in listeners() - before} == {"127.0.0.1"}
    assert listeners() <= before


def test_the_command_line(client, examples):
    query = f"MINE PATTERNS {SHOP} WHERE length <= 2 HAVING support >= 20%"
    command = [
        "seqql",
        "run",
        "--format",
        "csv",
        "--cluster",
        client.scheduler.address,
        "-c",
        f"{query}; EXPLAIN {query}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [line for line in done.stderr.splitlines() if not line.startswith("compiling")] == []
    assert all(pattern in done.stdout for pattern in seqql.query(query)["pattern"])
    assert "EVE-S on 2 workers" in done.stdout
