# make run        builds super_hydro and opens the page. It needs only Rust. ARGS="..." adds flags.
# make test       every lint and test. It fetches its own tools, into .tools and server/node_modules.
# make test-full  the same, and the slow trials.
# make lint       the formatters' checks, the linters and the type checkers alone.
# make format     rewrites the sources in the house style.

TOOLS := .tools
PYTHON_TOOLS := $(TOOLS)/lint
NPM := npm --prefix server
NODE_MODULES := server/node_modules/.package-lock.json
PYTHON_SOURCES = $(shell find . \( -name '.?*' -o -name target -o -name node_modules -o -name tests \) \
	-prune -o -name '*.py' -print)

.DEFAULT_GOAL := run
.PHONY: run test test-full test-rust test-page lint lint-rust lint-python lint-page format rust packages

run: rust
	cargo run --release --locked -- $(ARGS)

test: lint test-rust test-page cuda-check

# The tests named on_cuda need the stand-in driver, and cuda-check has run them.
test-full: test
	cargo test --workspace --locked -- --ignored --skip on_cuda

test-rust: rust packages
	cargo test --workspace --locked

test-page: rust $(NODE_MODULES)
	cargo build --workspace --locked
	$(NPM) test

lint: lint-rust lint-python lint-page

lint-rust: rust
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

lint-python: $(PYTHON_TOOLS)/ready
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/mypy --strict $(PYTHON_SOURCES)

lint-page: $(NODE_MODULES)
	$(NPM) run lint
	$(NPM) run typecheck

format: rust $(PYTHON_TOOLS)/ready $(NODE_MODULES)
	cargo fmt --all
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
