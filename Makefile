PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-faults test-soak test-fuzz test-install test-hosts test-semantic lint format plugin-skills

demo: .venv/installed
	@$(BIN)/python docs/demo.py

# One worker more than there are cores, as many tests wait for a process.
PYTEST := $(BIN)/pytest -q -rs -n $$(($$(getconf _NPROCESSORS_ONLN) + 1)) --dist worksteal
SLOW := $(wildcard tests/*/test_properties.py) tests/watch \
	$(addprefix tests/product/,test_disks.py test_hostile_workspaces.py test_limits.py test_samples.py)

test: .venv/installed-dev
	$(PYTEST) $(addprefix --ignore=,$(SLOW))

test-slow: .venv/installed-dev
	$(PYTEST) $(SLOW)

# Fails, kills and races each writing operation at each of its I/O steps. Linux only.
test-faults: .venv/installed-dev
	$(BIN)/pytest -q -n auto tests/faults/test_faults.py

test-soak: .venv/installed-dev
	$(BIN)/pytest -q -s tests/faults/test_soak.py

FUZZ_EXAMPLES ?= 2000
test-fuzz: .venv/installed-dev
	FUZZ_EXAMPLES=$(FUZZ_EXAMPLES) $(BIN)/pytest -q -n auto tests/*/test_fuzz.py tests/test_clock.py

# Apart from `make test` because it downloads packages.
test-install: .venv/installed-dev
	$(BIN)/pytest -q tests/install

# Runs the real hosts against a mock model, in a network namespace that has only loopback.
test-hosts: .venv/installed-dev .hosts/installed .venv/wheels/filled
	unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/pytest -q tests/real_hosts'

# In an environment of its own, as PyTorch and the model take 2 GB.
test-semantic: .venv-semantic/installed
	.venv-semantic/bin/pytest -q tests/real_model

TORCH ?= torch --index-url https://download.pytorch.org/whl/cpu
.venv-semantic/installed: pyproject.toml
	$(PYTHON) -m venv .venv-semantic
	.venv-semantic/bin/pip install --quiet $(TORCH)
	.venv-semantic/bin/pip install --quiet -e '.[semantic]' pytest
	@touch $@

.hosts/installed: tests/real_hosts/install.sh
	sh $< .hosts
	@touch $@

# What the Claude Code plugin builds its environment from, where there is no network.
.venv/wheels/filled: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --wheel-dir $(@D) '.[mcp]' hatchling
	rm $(@D)/memory_indexer-*
	@touch $@

# Copies the English skills into the Claude Code plugin.
PLUGIN_SKILLS := templates/claude-plugin/skills
FOR_THE_PLUGIN := sed 's|{memidx}|"$${CLAUDE_PLUGIN_DATA}/bin/memidx"|g'
plugin-skills:
	$(FOR_THE_PLUGIN) templates/en/SKILL.md > $(PLUGIN_SKILLS)/memidx/SKILL.md
	$(FOR_THE_PLUGIN) templates/en/CUES_SKILL.md > $(PLUGIN_SKILLS)/memidx-cues/SKILL.md

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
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
