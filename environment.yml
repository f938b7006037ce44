# Builds stringbp on conda-forge's OpenFst 1.8, and needs no root:
#
#   micromamba create -f environment.yml
#   micromamba run -n stringbp pytest
name: stringbp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - openfst>=1.8,<1.9
  - eigen
  - liblbfgs
  - cxx-compiler
  - cmake
  - graphviz
  - ninja
  - pip
  - pip:
      - .[test]
