PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install
# Extra arguments, as in: make serve ARGS="--port 8080"
ARGS ?=
# Which tests run again on the real services.
ON_SERVICES ?= services
CATALOGUES := $(shell find protection cases matching takedowns -name '*.po')

.PHONY: demo serve test test-services test-suite-on-services test-production services lint format constraints

demo: $(VENV)/.installed
	$(BIN)/protection demo $(ARGS)

serve: $(VENV)/.installed
	$(BIN)/protection serve $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/python -m tests.material
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

# The second mostly waits, so `make -j2` saves time.
test-services: test-suite-on-services test-production

test-suite-on-services: services
	$(BIN)/python -m tests.services $(BIN)/pytest -m "$(ON_SERVICES)" --numprocesses 2 --dist worksteal $(ARGS)

test-production: services
	$(BIN)/pytest tests/production $(ARGS)

services: $(VENV)/.installed-dev
	$(BIN)/python -m tests.material
	$(BIN)/python -c "from tests import services; services.install()"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .
	@# The tests may also import the development tools, but nothing that only comes with another package.
	$(BIN)/deptry tests --exclude '^$$' --ignore DEP002,DEP004
	PROTECTION_DATA_DIR=$$(mktemp -d) $(BIN)/protection makemigrations --check --dry-run

format: $(VENV)/.installed-dev
	$(BIN)/ruff format .
	$(BIN)/djlint templates --reformat --quiet --warn

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# Installing also compiles the catalogues.
$(VENV)/.installed: pyproject.toml constraints.txt $(CATALOGUES) | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev,browser]'
	@touch $@ $(VENV)/.installed

# Resolved on the oldest supported Python and from wheels only, so that it serves the newer ones too.
constraints:
	rm -rf .cache/resolve
	python3.11 -m venv .cache/resolve
	.cache/resolve/bin/pip install --only-binary :all: '.[dev,browser,benchmark,gpu]'
	.cache/resolve/bin/pip freeze --exclude protection > constraints.txt
