PYTHON ?= python3
BIN := .venv/bin
CATALOGUE := config/locale/zh_Hans/LC_MESSAGES/django
PIP_INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
# pip compiles nothing of an editable install, and Python may be told to keep no bytecode.
COMPILE := $(BIN)/python -m compileall -q memsea infra accounts memory api console config

.PHONY: install run test faults bench lint format messages

install: .venv/installed

run: .venv/installed
	@exec $(BIN)/memsea serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

# Needs Linux, micromamba and MySQL's client headers.
faults: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --constraint constraints.txt mysqlclient
	bash -c 'source .ci/services.sh && install_services'
	MEMSEA_TEST_FAULTS=long MEMSEA_TEST_REQUIRE_SERVICES=1 $(BIN)/pytest -s tests/system/test_faults.py

# DATA is the folder that holds the `scale` set. ARGS=--help lists the options.
bench: .venv/installed
	$(if $(DATA),,$(error Name the data folder: make bench DATA=FOLDER))
	@$(COMPILE)
	@$(BIN)/python -m benchmarks.speed "$(DATA)" $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

# Needs GNU gettext. Run it again after filling in the new entries of the .po file.
messages: .venv/installed
	$(BIN)/memsea manage makemessages -l zh_Hans --no-location --no-wrap --no-obsolete -i tests
	msgfmt --check-format -o $(CATALOGUE).mo $(CATALOGUE).po

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) ".[semantic]"
	$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP_INSTALL) ".[semantic,dev]"
	$(COMPILE)
	@touch .venv/installed $@
