- id: pspec-verify
  name: pspec verify
  description: Prove the claims of each changed perceptron spec.
  entry: pspec verify
  language: python
  files: (^|/)specs/.*\.ya?ml$
  require_serial: true

- id: pspec-lint
  name: pspec lint
  description: Fail on any finding in a changed perceptron spec.
  entry: pspec lint --strict
  language: python
  files: (^|/)specs/.*\.ya?ml$
  require_serial: true
