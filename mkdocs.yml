site_name: memvouch
site_description: Long-term memory for AI agents that a team can vouch for
strict: true
exclude_docs: |
  *.py
  __pycache__/
  reference/outlines/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme's fonts, like a `repo_url`, would be fetched from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: teal }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal }

plugins:
  - search:
      # So that `revoke` finds `store.memories.revoke`.
      separator: '[\s\-.,:=()\[\]`"/]+'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - guides/support-bot.md
      - guides/coding-agent.md
      - guides/frameworks.md
      - guides/langgraph.md
      - guides/typescript.md
      - guides/review.md
      - guides/actions.md
      - guides/taking-back.md
      - guides/audit.md
      - guides/team.md
      - guides/postgres.md
      - guides/operations.md
      - guides/improve.md
      - guides/releases.md
  - Concepts:
      - concepts/memories.md
      - concepts/gate.md
      - concepts/recall.md
      - concepts/conversation.md
      - concepts/policy.md
      - concepts/guarantees.md
      - architecture.md
  - Reference:
      - api.md
      - cli.md
      - reference/settings.md
      - reference/integrations.md
      - reference/evaluation.md
      - reference/server.md
      - reference/formats.md
      - glossary.md
  - Measurements:
      - Overview: measurements/index.md
      - measurements/conversation.md
      - measurements/gate.md
      - measurements/recall.md
      - measurements/audit.md
      - measurements/speed.md
      - measurements/scale.md
