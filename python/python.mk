# make test-python   tests the Python package, its widget and its notebooks. PYTEST="-k NAME" picks some.
# make python-pins   rewrites python/requirements.txt from python/requirements.in.

PACKAGE_VENV := .tools/python
UV := .tools/uv/bin/uv
PACKAGE_PYTEST = PYTHONPATH=$(CURDIR)/python/src SUPER_HYDRO_BINARY=$(CURDIR)/target/debug/super_hydro \
	$(PACKAGE_VENV)/bin/python -m pytest -q python

.PHONY: test-python test-python-slow lint-package lint-widget python-pins

test-python: programs $(PACKAGE_VENV)/ready
	$(PACKAGE_PYTEST) -m 'not slow' $(PYTEST)

test-python-slow: programs $(PACKAGE_VENV)/ready
	$(PACKAGE_PYTEST) -m slow $(PYTEST)

lint-package: $(PACKAGE_VENV)/ready lint-widget
	cd python && ../$(PACKAGE_VENV)/bin/python -m mypy --config-file pyproject.toml

# The widget's JavaScript keeps the page's rules.
WIDGET := python/src/super_hydro/_widget
NODE_TOOLS := server/node_modules/.bin

lint-widget: $(NODE_MODULES)
	$(NODE_TOOLS)/eslint --max-warnings 0 --config server/eslint.config.js $(WIDGET)
	$(NODE_TOOLS)/prettier --config server/package.json --check $(WIDGET)
	$(NODE_TOOLS)/tsc -p python

python-pins: $(UV)
	$(UV) pip compile --quiet --python-version 3.11 --no-header --no-annotate \
		python/requirements.in --output-file python/requirements.txt

$(PACKAGE_VENV)/ready: python/requirements.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python python3 $(PACKAGE_VENV)
	$(UV) pip sync --quiet --python $(PACKAGE_VENV) $<
	touch $@

$(UV): | packages
	python3 -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check uv==0.13.15
