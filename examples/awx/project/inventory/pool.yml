---
plugin: poolkeeper.htcondor.collector
collectors:
  - cm.example.org
