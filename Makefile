# Each target sets up .venv when it has to. All that it needs is Python 3.11 or later.
PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11 python, \
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint

demo: $(VENV)/has-core
	$(BIN)/seqql run examples/shop_churn.seqql

test: $(VENV)/has-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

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
