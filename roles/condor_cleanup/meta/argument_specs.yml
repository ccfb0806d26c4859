---
argument_specs:
  main:
    short_description: Find, clear and report what an HTCondor pool leaks
    options: {}
