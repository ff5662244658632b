# Each target sets up what it needs. PYTHON is Python 3.11 or newer; PULP4_PYTHON, 3.12 or newer.
PYTHON ?= python3
PULP4_PYTHON ?= $(PYTHON)
ARGS ?=

ifeq ($(OS),Windows_NT)
BIN := Scripts
else
BIN := bin
endif

VENV := .venv
PULP4_VENV := .venv-pulp4

# uv installs in seconds where pip takes minutes. It is told to compile, or each new kernel might do so.
# It does not read pip's settings, so pip takes over where only pip can reach an index.
install = $(1)/$(BIN)/python -m uv pip install --quiet --compile-bytecode --python $(1) $(2) \
	|| $(1)/$(BIN)/python -m pip install --quiet $(2)

.PHONY: run test test-long test-slow lint test-pulp4 browser

run: $(VENV)/.installed
	$(VENV)/$(BIN)/ufa-widgets serve $(ARGS)

# Compiled first: where Python may not write bytecode, every server and kernel would compile the package anew.
test: MARKED := not long and not slow
test-long: MARKED := long
test test-long: $(VENV)/.installed-test browser
	$(VENV)/$(BIN)/python -m compileall -q ufa_widgets
	$(VENV)/$(BIN)/python -m pytest -n 2 --dist worksteal -m "$(MARKED)" $(ARGS)

test-slow: $(VENV)/.installed-test browser
	$(VENV)/$(BIN)/python -m pytest -m slow $(ARGS)

lint: $(VENV)/.installed-test
	$(VENV)/$(BIN)/ruff check .
	$(VENV)/$(BIN)/ruff format --check .
	$(VENV)/$(BIN)/mypy

test-pulp4: $(PULP4_VENV)/.installed
	$(PULP4_VENV)/$(BIN)/python -c "import importlib.metadata as m; assert m.version('pulp').startswith('4.')"
	$(PULP4_VENV)/$(BIN)/python -m pytest -n 2 --dist worksteal tests/learning tests/evaluation/test_references.py \
		--ignore tests/learning/test_confidence.py --ignore tests/learning/test_sensible.py $(ARGS)

browser: $(VENV)/.installed-test
	@$(VENV)/$(BIN)/python -c "from tests.browsing import find_chromium as f; raise SystemExit(not f())" \
		|| $(VENV)/$(BIN)/python -m playwright install chromium \
		|| { echo "The browser tests need Chromium or Chrome. Put one on PATH, or its path in CHROMIUM." >&2; exit 1; }

$(VENV)/.created:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Set PYTHON to Python 3.11 or newer.')"
	$(PYTHON) -m venv $(VENV)
	$(VENV)/$(BIN)/python -m pip install --quiet uv
	@touch $@

$(VENV)/.installed: pyproject.toml $(VENV)/.created
	$(call install,$(VENV),-e .)
	@touch $@

$(VENV)/.installed-test: pyproject.toml $(VENV)/.created
	$(call install,$(VENV),-e ".[test]")
	@touch $@ $(VENV)/.installed

$(PULP4_VENV)/.created:
	@"$(PULP4_PYTHON)" -c \
		"import sys; sys.version_info >= (3, 12) or sys.exit('PuLP 4 needs Python 3.12 or newer: set PULP4_PYTHON.')"
	"$(PULP4_PYTHON)" -m venv $(PULP4_VENV)
	$(PULP4_VENV)/$(BIN)/python -m pip install --quiet uv
	@touch $@

$(PULP4_VENV)/.installed: pyproject.toml $(PULP4_VENV)/.created
	$(call install,$(PULP4_VENV),-e . "pulp>=4" dcurves duckdb hypothesis pytest pytest-xdist scikit-survival)
	@touch $@
