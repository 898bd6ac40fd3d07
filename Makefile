# make run        builds super_hydro and opens the page. It needs only Rust. ARGS="..." adds flags.
# make test       every lint and the quick tests, and then the seconds that each part took.
#                 It fetches its own tools, into .tools and server/node_modules.
# make test-full  the same, and the slow trials.
# make lint       the formatters' checks, the linters, the type checkers and the licences alone.
# make format     rewrites the sources in the house style.
# make fuzz       fuzzes each parser of strangers' bytes, for FUZZ_SECONDS.
# make coverage   reports the Rust lines that the tests reach. ARGS="..." picks the tests.
# The included files have more targets, and docs/contributing.md lists them.

TOOLS := .tools
BINARY := target/debug/super_hydro
PYTHON_TOOLS := $(TOOLS)/lint
NPM := npm --prefix server
NODE_MODULES := server/node_modules/.package-lock.json
FUZZ := --manifest-path server/fuzz/Cargo.toml
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

# $(call conda_create,FOLDER,PACKAGES)
conda_create = $(or $(CONDA),$(error This needs micromamba, mamba or conda)) create --quiet --yes \
	--prefix $(CURDIR)/$(1) --override-channels --channel conda-forge $(2)

# Cargo must not take make's few job slots for its own limit.
WIDE_CARGO := MAKEFLAGS= cargo
SIDE_BY_SIDE := --output-sync --no-print-directory --jobs

.DEFAULT_GOAL := run

include kernels/cuda/cuda.mk
include bench/bench.mk
include python/python.mk
include packaging/packaging.mk
include packaging/kiosk/kiosk.mk
include packaging/manual/manual.mk

.PHONY: run test test-parts test-full test-slow test-rust test-page test-page-slow fuzz coverage format
.PHONY: lint lint-imports lint-rust lint-others lint-python lint-page
.PHONY: rust packages programs compiled prepared

run: rust
	cargo run --release --locked -- $(ARGS)

# The downloads and the small checks go on while Rust compiles. Then the suites run in pairs.
CPU_SUITES := test-page test-rust test-python docs-check

TIMES := $(CURDIR)/target/test-times.txt

test: rust
	@mkdir -p target && : >$(TIMES)
	@start=$$(date +%s); $(MAKE) --no-print-directory TIMED=yes test-parts; status=$$?; \
	echo "Seconds for each part. Two run at a time."; \
	awk '{ sum[$$1] += $$2 } END { for (part in sum) if (sum[part] > 1) printf "%6d  %s\n", sum[part], part }' \
		$(TIMES) | sort -rn; \
	printf '%6d  in all\n' $$(($$(date +%s) - start)); exit $$status

ifdef TIMED
SHELL = .ci/timed $(TIMES) $(or $(@:$(CURDIR)/%=%),make)
# These only gather other parts.
test-parts compiled: private SHELL := /bin/sh
endif

test-parts:
	$(MAKE) $(SIDE_BY_SIDE)=2 compiled prepared
	$(MAKE) $(SIDE_BY_SIDE)=2 $(CPU_SUITES) cuda-check-all

compiled: programs
	$(MAKE) --no-print-directory lint-rust

prepared: lint-others docs-links cuda-stand-in $(CUDA_WHEELS)/ready

# These see no GPU, whatever the machine. cuda-check has the stand-in driver.
$(CPU_SUITES): export CUDA_VISIBLE_DEVICES :=

test-full: test
	$(MAKE) test-slow test-page-slow test-python-slow cuda-check-slow test-installs lint-recipe fuzz

# Leaves the binary too. `cargo build` has other features, and would compile it anew.
programs: rust
	$(WIDE_CARGO) test --workspace --locked --no-run

test-rust: programs packages $(PACKAGE_VENV)/ready
	cargo test --workspace --locked

# The tests named on_cuda need the stand-in driver: cuda-check and cuda-check-slow run them.
test-slow: rust packages
	cargo test --workspace --locked -- --ignored --skip on_cuda

test-page: programs $(NODE_MODULES)
	$(NPM) test

test-page-slow: programs packages $(NODE_MODULES)
	$(NPM) run test-slow

FUZZ_SECONDS ?= 120
FUZZ_TARGETS := $(patsubst server/fuzz/targets/%.rs,fuzz-%,$(wildcard server/fuzz/targets/*.rs))

fuzz: $(FUZZ_TARGETS)

# The parsers have no unsafe code, so they need no sanitizer, and so no nightly compiler.
fuzz-%: $(TOOLS)/bin/cargo-fuzz | packages
	cd server && ../$< run --sanitizer none --debug-assertions $* -- \
		-max_total_time=$(FUZZ_SECONDS) -verbosity=0 -print_final_stats=1

$(TOOLS)/bin/cargo-fuzz: | rust
	cargo install --quiet --debug --locked --root $(TOOLS) cargo-fuzz@0.13.2

# The readers of the counts must be of the compiler's own LLVM.
LLVM = $(shell rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
COVERAGE_BIN = $(CURDIR)/$(TOOLS)/coverage/bin
LLVM_COV = PATH="$(COVERAGE_BIN):$$PATH" LLVM_COV=$(COVERAGE_BIN)/llvm-cov-$(LLVM) \
	LLVM_PROFDATA=$(COVERAGE_BIN)/llvm-profdata-$(LLVM) cargo llvm-cov

coverage: rust packages
	@test -x $(COVERAGE_BIN)/llvm-cov-$(LLVM) || \
		$(call conda_create,$(TOOLS)/coverage,cargo-llvm-cov=0.8.5 llvm-tools-$(LLVM))
	$(LLVM_COV) --locked --html --output-dir target/coverage $(or $(ARGS),--workspace)
	$(LLVM_COV) report

lint: lint-rust lint-others

lint-others: lint-imports lint-python lint-package lint-page lint-packaging licences

# A check links nothing, so it is spared the compiling of libFuzzer.
lint-rust: rust
	cargo fmt --all --check
	$(WIDE_CARGO) clippy --workspace --all-targets --locked -- -D warnings
	$(WIDE_CARGO) check --workspace --no-default-features --locked
	cargo fmt $(FUZZ) --check
	CUSTOM_LIBFUZZER_PATH=/dev/null $(WIDE_CARGO) clippy $(FUZZ) --locked -- -D warnings

lint-imports: | packages
	python3 .ci/test_circles.py
	python3 .ci/circles.py

# lint-package has the types of python/.
lint-python: $(PYTHON_TOOLS)/ready
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/mypy --strict $(shell find .ci bench kernels packaging -name '*.py')

lint-page: $(NODE_MODULES)
	$(NPM) run lint
	$(NPM) run typecheck

format: rust $(PYTHON_TOOLS)/ready $(NODE_MODULES)
	cargo fmt --all
	cargo fmt $(FUZZ)
	$(PYTHON_TOOLS)/bin/ruff format
	$(NPM) run format

rust:
	@command -v cargo >/dev/null || { echo "Install Rust from https://rustup.rs first." >&2; exit 1; }

packages:
	@sh .ci/packages

$(PYTHON_TOOLS)/ready: .ci/requirements.txt | packages
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(NODE_MODULES): server/package-lock.json | packages
	$(NPM) ci --no-audit --no-fund
