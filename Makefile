PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-system lint docs notebook notebooks benchmarks audit

run: $(VENV)/.package
	$(BIN)/exactprob demo

test: $(VENV)/.group-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-system: $(VENV)/.group-browser
	$(BIN)/pytest -q -m system tests

lint: $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.group-docs
	$(BIN)/sphinx-build -q -W --keep-going docs build/docs

notebook: $(VENV)/.group-notebooks
	$(BIN)/jupyter lab notebooks

notebooks: $(VENV)/.group-notebooks
	$(BIN)/python scripts/run_notebooks.py

benchmarks: $(VENV)/.group-test
	$(BIN)/python -m benchmarks

audit: $(VENV)/.group-test
	$(BIN)/python scripts/audit_scipy.py

$(VENV)/.package: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --upgrade "pip>=25.1"
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.group-%: $(VENV)/.package
	$(BIN)/python -m pip install -q --group $*
	touch $@
