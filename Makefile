PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-install lint format

demo: .venv/installed
	@$(BIN)/python docs/demo.py

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

# Apart from `make test` because it downloads packages.
test-install: .venv/installed-dev
	$(BIN)/pytest -q tests/install

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/installed
