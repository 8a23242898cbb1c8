- id: excise-check
  name: excise check
  description: Stops a commit that breaks a reference, uses something deprecated, or violates a rule of excise.toml.
  entry: excise check --base HEAD
  language: python
  pass_filenames: false
  always_run: true # A commit that only deletes files gives the hook none.
  stages: [pre-commit]
