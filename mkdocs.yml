site_name: stringbp
site_dir: build/docs
use_directory_urls: false # The pages also work from a disk.
strict: true
exclude_docs: tools/
hooks: [docs/tools/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # No page fetches anything.
  navigation_depth: 3
extra_css: [style.css]

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight: { noclasses: true, pygments_style: friendly }
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false # Reads the source, so the core need not be built.
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            group_by_category: false
            heading_level: 3
            line_length: 84
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - stringbp: index.md
  - install.md
  - Guides:
      - guides/spreadsheet.md
      - guides/lexicon.md
      - guides/proto-language.md
      - guides/grammar.md
      - guides/hidden-strings.md
  - Working with tables:
      - tables.md
      - table-model.md
      - explanations.md
      - queries.md
      - alignment.md
      - own-factors.md
      - scale.md
  - Models over strings:
      - model.md
      - library.md
      - edit-factor.md
      - decoder.md
      - neural.md
      - hidden-strings.md
  - Other applications:
      - tagging.md
      - patterns.md
      - combine.md
  - Reference:
      - commands.md
      - reference/options.md
      - layouts.md
      - grammars.md
      - reference/tables.md
      - reference/machines.md
      - reference/factors.md
      - reference/inference.md
      - reference/applications.md
      - benchmarks.md
      - architecture.md
      - changelog.md
