PYTHON ?= python$(shell cat .python-version)
VENV := $(CURDIR)/.venv
# DVC's stages take `python` from PATH.
RUN := PATH="$(VENV)/bin:$$PATH"

.PHONY: setup run test lint bench test-slurm

setup: .venv/installed

run: setup
	$(RUN) dvc repro

test: setup
	$(RUN) pytest -n 2 --dist worksteal

lint: setup
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

bench: setup
	$(RUN) python -m tests.bench.compare
	$(RUN) python -m tests.bench.counting

# Needs root and `apt-get install slurm-wlm munge`.
test-slurm: setup
	$(RUN) tests/runs/with-slurm.sh pytest tests/runs/test_slurm.py

.venv/installed: .python-version pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --constraint constraints.txt --editable '.[train,dev]'
	touch $@
