plugins:
  - { name: acme, path: acme }
