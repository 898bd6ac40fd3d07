# The manual's tools, for the Makefile and for Read the Docs.
name: manual
channels:
  - conda-forge
dependencies:
  - lychee=0.23.0
  - mdbook=0.5.2
