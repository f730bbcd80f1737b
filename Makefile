PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt
# torch_scatter takes about 6 CPU-minutes to build, so its wheel is kept here.
WHEELS ?= $(HOME)/.cache/pyagc-ci/wheels
FLOORS ?= build/floors
# The tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs wheel scatter floors

demo: $(VENV)/.core
	$(BIN)/python examples/digits.py

test: lint docs
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist loadfile --durations=10
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --doctest-modules pyagc

lint: $(VENV)/.dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm run --silent check

docs: $(VENV)/.dev
	$(BIN)/sphinx-build -q -W --keep-going docs docs/_build

# Without debug symbols it builds sooner.
wheel: $(VENV)/.core
	ls $(WHEELS)/torch_scatter-*.whl 2>/dev/null || \
	    CFLAGS=-g0 CXXFLAGS=-g0 $(BIN)/python -m pip wheel --quiet --no-build-isolation --no-deps -w $(WHEELS) torch_scatter

scatter: wheel $(VENV)/.dev
	$(PIP) $(WHEELS)/torch_scatter-*.whl
	$(BIN)/python -c "import torch_scatter"

# The text extra is left out: today's transformers needs a newer safetensors than the floor.
floors:
	$(PYTHON) -m venv $(FLOORS)
	$(PYTHON) tests/floors.py > $(FLOORS)/pins.txt
	$(FLOORS)/bin/python -m pip install --quiet -c $(FLOORS)/pins.txt -e ".[excel,anndata,tabular]" \
	    pytest pytest-xdist hypothesis grimp networkx igraph ogb playwright
	OMP_NUM_THREADS=1 $(FLOORS)/bin/pytest -q -n auto --dist loadfile

node_modules: package.json
	npm install --silent --no-audit --no-fund
	touch $@

$(VENV)/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) torch wheel
	$(PIP) -e .
	touch $@

$(VENV)/.dev: $(VENV)/.core
	$(PIP) -e ".[dev]"
	touch $@
