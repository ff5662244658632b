# The package's own dependencies are in pyproject.toml; postBuild installs them with it.
name: ufa-widgets
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - jupyterlab>=4.2
  - jupyter-server-proxy>=4.4
