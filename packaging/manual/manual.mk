# make docs            builds the manual, into target/book.
# make docs-serve      serves it, and reloads it at each save.
# make docs-reference  rewrites docs/reference, after a change of a flag, a setting or a model.
# make docs-check      checks the reference, every link and every command.

MANUAL_TOOLS := $(TOOLS)/manual
MDBOOK := $(MANUAL_TOOLS)/bin/mdbook
LINKS := $(MANUAL_TOOLS)/bin/lychee --offline --include-fragments --no-progress

.PHONY: docs docs-serve docs-reference docs-check docs-links

# With no conda they are compiled, which takes some minutes.
$(MANUAL_TOOLS)/ready: packaging/manual/environment.yml
	rm -rf $(@D)
	$(if $(CONDA),$(call conda_create,$(@D),$(shell sed -n 's/^  - \(.*=.*\)/\1/p' $<)), \
		cargo install --locked --root $(@D) $(shell sed -n 's/^  - \(.*\)=/\1@/p' $<))
	touch $@

docs: $(MANUAL_TOOLS)/ready
	$(MDBOOK) build

docs-serve: $(MANUAL_TOOLS)/ready
	$(MDBOOK) serve $(ARGS)

docs-reference: programs
	$(BINARY) man --markdown --out docs/reference

docs-links: docs
	@for page in docs/*.md docs/reference/*.md; do \
		[ $$page = docs/SUMMARY.md ] || grep -qF "($${page#docs/})" docs/SUMMARY.md || \
			{ echo "docs/SUMMARY.md lacks $$page." >&2; exit 1; }; \
	done
	$(LINKS) --root-dir $(CURDIR)/target/book --exclude-path 404.html README.md target/book

docs-check: programs docs-links
	rm -rf target/reference && $(BINARY) man --markdown --out target/reference
	@diff -ru docs/reference target/reference || { echo "Run: make docs-reference" >&2; exit 1; }
	python3 packaging/manual/commands.py $(BINARY) README.md docs/*.md
