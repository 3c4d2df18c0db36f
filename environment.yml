# conda env create -f environment.yml
# On a GPU node, replace pytorch-cpu with pytorch-gpu, and `-e .` with `-e .[gpu]` for RAPIDS.
name: gpu-transit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu>=2.11
  - distributed>=2025.1
  - cryptography>=42
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - msgspec
  - nltk>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pyarrow>=21
  - pyyaml>=6
  - rich>=13
  - scikit-learn>=1.6
  - transformers>=4.56
  - typer>=0.16
  - pip
  - pip:
      - -e .
