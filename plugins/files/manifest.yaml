name: files
version: 0.1.0
description: Reads, lists, searches, writes and edits the files in the workspace
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: files.read
    description: Reads a text file, up to about 8,000 characters at a time
    input:
      type: object
      required: [path]
      additionalProperties: false
      properties:
        path: &path { type: string, description: Relative to the workspace }
        line: { type: integer, minimum: 1, description: "The first line to read, from 1" }
        lines: { type: integer, minimum: 1, description: How many lines }
    output: &text { type: string }
    effects: read
  - id: files.list
    description: Lists a folder. The name of a folder ends in a slash
    input:
      type: object
      additionalProperties: false
      properties:
        path: *path
        recursive: { type: boolean, description: "With all that is under it, but for .git and node_modules" }
    output: *text
    effects: read
  - id: files.search
    description: Finds the lines that match a JavaScript regular expression, in a file or all under a folder
    input:
      type: object
      required: [pattern]
      additionalProperties: false
      properties:
        pattern: { type: string, minLength: 1 }
        path: *path
        suffix: { type: string, description: "Only files whose names end in this, such as .ts" }
        ignoreCase: { type: boolean }
    output: *text
    effects: read
  - id: files.write
    description: Makes a file and its folders, or replaces all that it holds
    input:
      type: object
      required: [path, content]
      additionalProperties: false
      properties:
        path: *path
        content: { type: string }
    output: *text
  - id: files.edit
    description: Replaces exact text in a file. The text must occur once, unless all is set
    input:
      type: object
      required: [path, old, new]
      additionalProperties: false
      properties:
        path: *path
        old: { type: string, minLength: 1 }
        new: { type: string }
        all: { type: boolean }
    output: *text
permissions: ["fs:read:workspace", "fs:write:workspace"]
