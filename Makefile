PYTHON ?= python3
VENV ?= .venv
# Most tests wait on processes of their own, so more workers than this gain little.
JOBS ?= 4

# The tests start Python often, and each start would compile Django afresh.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# pytest exits with 5 when ARGS select only tests that belong to the other database's run.
# A file stays with one worker, because some share a rehearsal among their tests.
PYTEST = $(BIN)/python -m pytest -n $(JOBS) --dist loadfile --no-loadscope-reorder --split \
	$(QUICK) $(ARGS) $(if $(ARGS),|| [ $$? = 5 ])

.PHONY: run test test-all test-pgbouncer lint bench install-dev

run: $(VENV)/.installed
	exec $(BIN)/python manage.py up $(ARGS)

test: QUICK := --quick
test test-all: install-dev
	TEST_DATABASE=postgresql $(PYTEST)
	TEST_DATABASE=sqlite $(PYTEST)

test-pgbouncer: ARGS ?= tests/races
test-pgbouncer: install-dev
	TEST_DATABASE=postgresql TEST_PGBOUNCER=1 $(PYTEST)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; \
	export DIBS_DATA_DIR="$$folder" DIBS_ENV_FILE=/dev/null DATABASE_URL=; \
	$(BIN)/mypy; \
	$(BIN)/python manage.py makemigrations --check --dry-run; \
	$(BIN)/python manage.py spectacular --validate --fail-on-warn --file /dev/null

bench: install-dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

install-dev: $(VENV)/.installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Dibs needs Python 3.11 or newer. Name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: requirements.txt | $(BIN)/pip
	$(INSTALL) -r requirements.txt
	touch $@

$(VENV)/.installed-dev: requirements.txt requirements-dev.txt | $(BIN)/pip
	$(INSTALL) -r requirements-dev.txt
	touch $(VENV)/.installed $@
