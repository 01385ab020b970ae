"""What seqql assumes of numba's internals. Run these before widening the range of numba in pyproject.toml."""

import subprocess
import sys
import threading

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

import seqql
from seqql.kernel import helper, in_place_kernel, kernel
from seqql.runtime import Run, Settings


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def doubling():
    @kernel
    def doubled(number):
        return 2 * number

    return doubled


def test_a_helper_compiles_once_for_all_constants():
    @helper
    def plus(number, more):
        return number + more

    assert numba.njit(lambda number: plus(number, 1) + plus(number, 2))(3) == 9
    assert len(plus.signatures) == 1


def test_an_in_place_kernel_has_no_reference_counts_and_so_cannot_allocate():
    with pytest.raises(numba.TypingError, match="array passed into the function"):
        in_place_kernel(lambda numbers: numbers.copy())(np.zeros(1))


@pytest.mark.parametrize("on_a_worker", [False, True])
def test_a_timeout_does_not_wait_for_the_compiler(on_a_worker):
    doubled, run = doubling(), Run(Settings(timeout=0.1))
    with global_compiler_lock, run.watching(), pytest.raises(seqql.LimitError, match="timeout"):
        run.map(doubled, [1], "doubling") if on_a_worker else doubled(1)
    assert doubled(4) == 8


def test_a_compile_that_was_cancelled_gives_way_to_another():
    unwanted, wanted, another_waits = doubling(), doubling(), threading.Event()

    class Stall(event.RecordingListener):
        def on_start(self, _):
            another_waits.wait()

    cancelled = Run(on_progress=lambda *_: cancelled.cancel())
    with event.install_listener("numba:run_pass", Stall()):
        with cancelled.watching(), pytest.raises(seqql.Cancelled):
            unwanted(1)
        with Run(on_progress=lambda *_: another_waits.set()).watching():
            assert wanted(1) == 2
    assert unwanted.signatures == []
    assert unwanted(2) == 4


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_file_that_was_cut_short_is_written_again(cache, suffix):
    doubling()(1)
    [file] = cache.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:40])
    compiled, loaded = doubling(), doubling()
    assert (compiled(2), loaded(3)) == (4, 6)
    assert compiled.stats.cache_misses
    assert loaded.stats.cache_hits


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", lambda _: open("/"))  # noqa: SIM115
    assert doubling()(2) == 4


def test_loading_a_kernel_leaves_the_compiler_unimported():
    query = "seqql.query('MINE PATTERNS FROM log', {'log': [['a']]})['pattern']"
    program = f"import seqql, sys; print({query}, 'numba.np.linalg' in sys.modules)"
    for _ in range(2):  # the first may compile
        printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
        if printed.endswith("False\n"):
            break
    assert printed == "['a'] False\n"
