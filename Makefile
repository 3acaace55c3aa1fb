PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CORPUS ?= ../shared/corpus
SOURCES ?= ../sources
PEERS := .venv-peers
LOWEST := .venv-lowest
SGEMM := $(CORPUS)/sgemm/sgemm_product.csv.xz
COMPILE := $(BIN)/python -m compileall -q perfx explorer runners storage sample_data

.PHONY: run test test-lowest lint bench

run: $(VENV)/.run
	$(BIN)/perfx

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# The quick tests, on the lowest versions that pyproject.toml allows. An older msgspec orders the schema otherwise.
test-lowest: $(LOWEST)/.ready
	PERFX_CORPUS=none $(LOWEST)/bin/pytest --numprocesses auto --maxprocesses 4 -k 'not committed_schema' \
		$(addprefix tests/,analyses api cli core operations readers render stats storage tables) \
		tests/test_version_*.py tests/explorer/test_table.py

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/performance.md says what each needs. One alone: make bench-explorer
BENCHMARKS := explorer everything commands exchange measuring disturbance watching remote suites bisect profile flame explain scale counter_model steps tuning transfer flags
ARGUMENTS_explorer := $(SGEMM) --rounds 7
ARGUMENTS_everything := $(SGEMM)
ARGUMENTS_commands := $(SGEMM) --trials 9
ARGUMENTS_exchange := $(SGEMM)
ARGUMENTS_measuring := --trials 20
ARGUMENTS_explain := $(SGEMM)
ARGUMENTS_scale := --functions 240 --peer $(PEERS)/bin/python $(CORPUS)/extrap
ARGUMENTS_counter_model := $(CORPUS)/counters-power
ARGUMENTS_profile := $(SOURCES)
ARGUMENTS_flags := $(SOURCES) --budget 21 --confirm 20
ARGUMENTS_steps := $(CORPUS)/more/histories
ARGUMENTS_transfer := $(CORPUS)
ARGUMENTS_tuning := $(CORPUS)

.NOTPARALLEL:
bench: $(BENCHMARKS:%=bench-%)

bench-%: $(VENV)/.test $(VENV)/.bench $(PEERS)/.ready
	$(COMPILE)
	PATH="$(abspath $(BIN)):$$PATH:$(abspath $(PEERS))/bin" python -m benchmarks.$* $(ARGUMENTS_$*)

$(LOWEST)/.ready: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) scripts/lowest_versions.py >$(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[test]'
	@touch $@

$(PEERS)/.ready:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet visidata dataframe-textual extrap
	@touch $@

$(VENV)/.run: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "perfx needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	@touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: $(VENV)/.run
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
