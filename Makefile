# Each target sets up .venv when it has to. All that it needs is Python 3.11 or later.
PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11 python, \
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint hunt

demo: $(VENV)/has-core
	$(BIN)/seqql run examples/shop_churn.seqql

test: $(VENV)/has-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

# A long search for wrong answers, with the kernels' bounds checks on. To repeat one: make hunt SEED=7 SCALE=10
SEED := $(shell date +%s)
SCALE := 10
hunt: $(VENV)/has-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(VENV)/checked-kernels SEQQL_TEST_SEED=$(SEED) SEQQL_TEST_SCALE=$(SCALE) \
		$(BIN)/python -m pytest -q -n 2 --dist worksteal tests/properties tests/engine tests/strategies

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/has-core: pyproject.toml
	$(if $(PYTHON),,$(error seqql needs Python 3.11 or later; name one with PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/has-test: $(VENV)/has-core
	$(INSTALL) '.[test]'
	touch $@

$(VENV)/has-lint: $(VENV)/has-test
	$(INSTALL) '.[lint]'
	touch $@
