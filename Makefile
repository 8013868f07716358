PYTHON ?= python3
BIN := .venv/bin

# $(call install,ENVIRONMENT,WHAT). uv is much quicker. It ignores pip's settings, such as a
# campus mirror, so pip takes over if it fails.
install = $(1)/bin/python -m uv pip install $(2) || $(1)/bin/python -m pip install $(2)

.PHONY: lab test lint handouts figures refresh bench

lab handouts figures refresh: .venv/ready
	$(BIN)/course $@ $(ARGS)

test: .venv/ready-to-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/ready-to-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv-bench/ready
	.venv-bench/bin/python -m tests.benchmarks $(ARGS)

.venv/bin/uv .venv-bench/bin/uv: %/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The course needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet uv

.venv/ready: requirements.txt | .venv/bin/uv
	$(call install,.venv,-r requirements.txt)
	touch $@

.venv/ready-to-test: requirements-test.txt .venv/ready
	$(call install,.venv,-r requirements-test.txt)
	touch $@

.venv-bench/ready: requirements-test.txt requirements.txt pyproject.toml | .venv-bench/bin/uv
	$(call install,.venv-bench,-r requirements-test.txt)
	$(call install,.venv-bench,-e '.[bench]')
	touch $@
