PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers

.PHONY: run test lint bench bench-all docs screenshots

run: .venv/.app
	$(BIN)/rl-playground

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 lint --error-on-warnings

bench: $(PEERS)/.installed
	$(PEERS)/bin/python -m benchmarks.peers $(ARGS)

bench-all: bench .venv/.dev
	$(BIN)/python -m benchmarks.tables
	$(BIN)/python -m benchmarks.networks
	$(BIN)/python -m benchmarks.live_view
	$(BIN)/python -m benchmarks.sweeps
	$(BIN)/python -m benchmarks.reinforce
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.classroom
	$(BIN)/python -m benchmarks.soak

docs: .venv/.app
	$(BIN)/python -m docs.reference

screenshots: .venv/.dev
	$(BIN)/python -m docs.screenshots

.venv/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.dev: .venv/.app requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

$(PEERS)/bin/python:
	$(PYTHON) -m venv $(PEERS)

$(PEERS)/.installed: requirements.txt benchmarks/peers/requirements.txt | $(PEERS)/bin/python
	$(PEERS)/bin/pip install --quiet -r benchmarks/peers/requirements.txt
	touch $@
