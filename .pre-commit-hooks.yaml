- id: memidx-check
  name: MEMORY.md is in sync
  description: Fails when the index in MEMORY.md is out of date. Run `memidx sync` to mend it.
  entry: memidx sync --check
  language: python
  pass_filenames: false
  always_run: true
