# The manual, as a part of the web site. `scripts/web manual` builds it.
site_name: gpuvet
site_dir: build/web/site/manual
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The site's own look. Unlike MkDocs' themes, it runs no script and loads nothing from another host.
theme:
  name: null
  custom_dir: web/manual
plugins: []
hooks: [scripts/manual/pages.py, scripts/manual/reference.py]
markdown_extensions:
  # These let a numbered list hold blocks of code, as on GitHub.
  - sane_lists
  - pymdownx.superfences
  - pymdownx.highlight: {use_pygments: false}

nav:
  - Start:
      - Overview: README.md
      - install.md
      - tutorial.md
      - stack.md
      - glossary.md
  - Guides:
      - troubleshooting.md
      - advise.md
      - clusters.md
      - packaging.md
      - maintainers.md
  - What it checks:
      - packages.md
      - projects.md
      - images.md
      - Errors and logs: explain.md
      - A real GPU: probe.md
      - fit.md
      - windows.md
      - arm.md
  - Reference:
      - commands.md
      - findings.md
      - json.md
      - fixing.md
      - privacy.md
      - catalog.md
      - web.md
      - mcp.md
      - performance.md
      - stability.md
      - CHANGELOG.md
  - Working on gpuvet:
      - CONTRIBUTING.md
      - building.md
      - architecture.md
      - Teaching explain a message: messages.md
