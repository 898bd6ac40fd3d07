version: 2

build:
  os: ubuntu-24.04
  tools:
    python: miniforge3-latest
  jobs:
    build:
      html:
        - mdbook build --dest-dir "$READTHEDOCS_OUTPUT/html"

conda:
  environment: packaging/manual/environment.yml
