# make run        builds super_hydro and opens the page. It needs only Rust. ARGS="..." adds flags.
# make test       every lint and test. It fetches its own tools, into .tools and server/node_modules.
# make test-full  the same, and the slow trials.
# make fuzz       fuzzes each parser of strangers' bytes, for FUZZ_SECONDS.
# make lint       the formatters' checks, the linters and the type checkers alone.
# make format     rewrites the sources in the house style.

TOOLS := .tools
PYTHON_TOOLS := $(TOOLS)/lint
NPM := npm --prefix server
NODE_MODULES := server/node_modules/.package-lock.json
PYTHON_SOURCES = $(shell find . \( -name '.?*' -o -name target -o -name node_modules -o -name tests \) \
	-prune -o -name '*.py' -print)

.DEFAULT_GOAL := run
.PHONY: run test test-full test-slow test-rust test-page fuzz
.PHONY: lint lint-rust lint-python lint-page format rust packages programs

run: rust
	cargo run --release --locked -- $(ARGS)

test: lint test-rust test-page cuda-check

test-full: test test-slow fuzz

# The tests named on_cuda need the stand-in driver, and cuda-check has run them.
test-slow: rust packages
	cargo test --workspace --locked -- --ignored --skip on_cuda

FUZZ_SECONDS ?= 120
FUZZ := --manifest-path server/fuzz/Cargo.toml
FUZZ_TARGETS := $(patsubst server/fuzz/targets/%.rs,fuzz-%,$(wildcard server/fuzz/targets/*.rs))

fuzz: $(FUZZ_TARGETS)

# The parsers have no unsafe code, so they need no sanitizer, and so no nightly compiler.
fuzz-%: $(TOOLS)/bin/cargo-fuzz | packages
	cd server && ../$< run --sanitizer none --debug-assertions $* -- \
		-max_total_time=$(FUZZ_SECONDS) -verbosity=0 -print_final_stats=1

$(TOOLS)/bin/cargo-fuzz: | rust
	cargo install --quiet --debug --root $(TOOLS) cargo-fuzz@0.13.2

test-rust: rust packages
	cargo test --workspace --locked

# Leaves target/debug/super_hydro too. `cargo build` has other features, and would compile it anew.
programs: rust
	cargo test --workspace --locked --no-run

test-page: programs $(NODE_MODULES)
	$(NPM) test

lint: lint-rust lint-python lint-page

lint-rust: rust
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo fmt $(FUZZ) --check
	cargo clippy $(FUZZ) --locked -- -D warnings

lint-python: $(PYTHON_TOOLS)/ready
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/mypy --strict $(PYTHON_SOURCES)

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

include kernels/cuda/cuda.mk
include bench/bench.mk
