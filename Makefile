# Each target sets up what it needs in .venv, and reinstalls voxgauss when a source has changed.

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

PIP := .venv/bin/python -m pip install --quiet
PYTEST := .venv/bin/python -m pytest
SOURCES := pyproject.toml meson.build meson.options $(shell find src csrc -not -path '*/__pycache__*')
RESULTS ?= bench/results/latest.json

.PHONY: demo test lint sanitize bench bench-docs clean

demo: .venv/installed
	.venv/bin/voxgauss demo

test: .venv/installed .venv/group-test
	$(PYTEST) $(ARGS)

lint: .venv/installed .venv/group-test .venv/group-lint
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# The kernel tests on every build, under AddressSanitizer, UBSan and Cython's bounds checks.
# Python itself is not instrumented, so the runtime is preloaded, with C++'s for its exceptions.
sanitize: .venv/installed .venv/group-test
	CC=gcc CFLAGS=-fno-sanitize-recover=all $(PIP) . --no-build-isolation --no-deps --upgrade \
	  --target build/sanitized -Cbuild-dir=build/sanitize -Csetup-args=-Dbounds_checks=true \
	  -Csetup-args=-Db_sanitize=address,undefined -Csetup-args=-Db_lundef=false \
	  -Csetup-args=-Doptimization=1 -Csetup-args=-Ddebug=true
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
	  ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH=build/sanitized \
	  $(PYTEST) -q --capture=sys -m kernels $(ARGS)

# These two variables would hold the peers' BLAS back.
BENCH := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(PYTEST) bench

bench: .venv/installed .venv/group-bench
	mkdir -p $(dir $(RESULTS))
	$(BENCH) --benchmark-json=$(RESULTS) $(ARGS)

# Rewrites the tables and the chart of docs/speed.md.
bench-docs: bench
	VOXGAUSS_ISA=avx2 OPENBLAS_CORETYPE=Haswell $(PYTEST) bench -m headline --one-thread \
	  --benchmark-json=bench/results/avx2.json
	.venv/bin/python bench/report.py $(RESULTS) --write-docs results
	.venv/bin/python bench/report.py bench/results/avx2.json --write-docs avx2

clean:
	rm -rf .venv build

.venv/build-tools: pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1'
	$(PIP) --group build
	touch $@

# With the build tools in .venv and the build folder kept, only what changed is compiled again.
.venv/installed: .venv/build-tools $(SOURCES)
	$(PIP) . --no-build-isolation -Cbuild-dir=build/release
	touch $@

.venv/group-%: pyproject.toml | .venv/installed
	$(PIP) '.[all]' --group $* --no-build-isolation -Cbuild-dir=build/release
	touch $@
