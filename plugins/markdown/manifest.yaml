name: markdown
version: 0.1.0
description: Renders Markdown as HTML that is safe to put in a page
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: markdown.render
    description: >-
      Renders CommonMark, with tables, footnotes, strikethrough and task lists. HTML in the text is shown as text,
      and links and images keep only relative, http, https and mailto addresses.
    input:
      type: object
      required: [text]
      properties:
        text: { type: string, description: The Markdown }
    output: { type: string, description: The HTML }
    effects: none
