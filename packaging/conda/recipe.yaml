# From the top of the checkout: rattler-build build --experimental --recipe packaging/conda
# The flag lets the recipe read the version from Cargo.toml.

context:
  version: ${{ load_from_file("../../Cargo.toml").workspace.package.version }}

package:
  name: super_hydro
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    - if: unix
      then:
        - cargo install --locked --no-track --path server --root "$PREFIX"
        - $PYTHON packaging/dist.py share --binary "$PREFIX/bin/super_hydro" --out "$PREFIX"
        - $PYTHON -m pip install --no-deps --no-build-isolation ./python
      else:
        - cargo install --locked --no-track --path server --root "%LIBRARY_PREFIX%"
        - '"%PYTHON%" -m pip install --no-deps --no-build-isolation ./python'

requirements:
  build:
    - ${{ compiler("c") }}
    - rust >=1.95
  host:
    - python >=3.11
    - pip
    - hatchling >=1.27
  run:
    - python
    - msgpack-python >=1.0
    - numpy >=1.26
    - pyzmq >=25

tests:
  - script:
      - super_hydro run gpe.BEC --steps 10 --out run
  - python:
      imports:
        - super_hydro

about:
  summary: "A live superfluid lab: a Gross-Pitaevskii solver that you stir with your fingers"
  license: MIT
  license_file: LICENSE
