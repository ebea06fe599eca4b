PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test test-bounds lint fuzz soak dev constraints

# Options go in ARGS, as in `make run ARGS="--port 8080"` or `make test ARGS=tests/engine`.
run: .venv/installed
	$(BIN)/wholeword serve --demo $(ARGS)

# The kernels are compiled first, or each test process would compile them for itself.
test: dev
	$(BIN)/python -c "import wholeword; wholeword.warm_up()"
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# Kernels do not check their indexes, so their tests run again with Numba's checks compiled in.
# One process compiles each kernel once, and collecting only these files spares it importing torch.
test-bounds: dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -m kernel $$(grep -rl --include='*.py' pytest.mark.kernel tests) $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

fuzz: dev
	$(INSTALL) atheris
	$(BIN)/python tests/fuzz_readers.py $(ARGS)

soak: dev
	$(BIN)/python tests/soak.py $(ARGS)

dev: .venv/installed-dev

constraints: dev
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Wholeword needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Wholeword into .venv; the first time takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
