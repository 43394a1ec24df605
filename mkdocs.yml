# Build it with scripts/build-docs, which first gathers the pages and generates the references.
site_name: ndgpu
docs_dir: !ENV NDGPU_PAGES
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

# The listings of source files.
not_in_nav: |
  *.*.md
  LICENSE-*

nav:
  - Start:
      - Overview: README.md
      - docs/tutorial.md
      - docs/cupy.md
      - docs/demo.md
  - Languages:
      - docs/python.md
      - docs/rust.md
      - docs/c.md
      - docs/javascript.md
      - The command: docs/command.md
  - What to expect:
      - docs/numpy.md
      - docs/devices.md
      - docs/numerics.md
  - Computing:
      - docs/einsum.md
      - docs/linalg.md
      - docs/eigenvalues.md
      - docs/fft.md
      - docs/random.md
      - docs/scipy.md
      - docs/stencils.md
      - docs/kernels.md
  - Speed:
      - docs/tuning.md
      - docs/performance.md
      - docs/benchmarks.md
  - Scattering:
      - docs/scattering.md
      - docs/sasmodels.md
      - docs/scattering-models.md
      - docs/scattering-fits.md
      - docs/scattering-data.md
      - docs/scattering-series.md
  - Fitting events:
      - docs/fits.md
      - docs/pdfs.md
      - docs/inference.md
  - Reference:
      - Functions: docs/functions.md
      - What is missing: docs/missing.md
      - Python API: reference/python/ndgpu.html
      - JavaScript API: reference/javascript/index.html
      - CHANGELOG.md
  - Working on ndgpu:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/testing.md
