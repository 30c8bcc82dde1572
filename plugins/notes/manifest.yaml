name: notes
version: 0.1.0
description: Keeps notes from one session to the next
license: MIT
entrypoint: plugin.wasm
capabilities:
  - id: notes.save
    description: Saves a note, in place of any with the same title
    input:
      type: object
      required: [title, text]
      additionalProperties: false
      properties:
        title: &title { type: string, minLength: 1, maxLength: 100 }
        text: { type: string, maxLength: 100000 }
    output:
      type: object
      required: [created]
      properties:
        created: { type: boolean, description: There was no note with this title }
  - id: notes.get
    description: Reads one note
    input: &byTitle
      type: object
      required: [title]
      additionalProperties: false
      properties:
        title: *title
    output: &note
      type: object
      required: [title, text, saved]
      properties:
        title: { type: string }
        text: { type: string }
        saved: { type: number, description: Milliseconds since 1970 }
    effects: read
  - id: notes.list
    description: Lists the titles of all notes
    output: { type: array, items: { type: string } }
    effects: read
  - id: notes.search
    description: Finds the notes that have every one of some words in their title or text, in any letter case
    input:
      type: object
      required: [query]
      additionalProperties: false
      properties:
        query: { type: string }
        limit: { type: integer, minimum: 1, maximum: 100, description: 10 if left out }
    output: { type: array, items: *note }
    effects: read
  - id: notes.delete
    description: Deletes a note
    input: *byTitle
    output: { type: "null" }
emits: [notes.saved, notes.deleted]
permissions: [kv]
