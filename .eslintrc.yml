root: true
extends: eslint:recommended
parserOptions: { ecmaVersion: 2020 }
env: { es6: true }
overrides:
  - { files: [report/**], env: { browser: true } }
  - { files: [tests/**], env: { node: true } }
rules:
  eqeqeq: error
  indent: [error, tab]
  max-len: [error, { code: 120, tabWidth: 4 }]
  no-eval: error
  no-shadow: error
  no-var: error
  prefer-const: [error, { destructuring: all }]
  quotes: [error, single, { avoidEscape: true }]
  semi: error
  strict: [error, global]
  # Names come from other people's programs, and must never be read as markup.
  no-restricted-properties:
    - error
    - { property: innerHTML }
    - { property: outerHTML }
    - { property: insertAdjacentHTML }
    - { object: document, property: write }
