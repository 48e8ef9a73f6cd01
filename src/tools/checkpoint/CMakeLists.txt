target_sources(axismap_objects PRIVATE
  checkpoint.c
  folder.c
  globs.c
  index.c
  metadata.c
  move.c
  names.c
  notes.c
  record.c
  rule.c
  rules.c
  save.c
  shards.c
  staging.c
  steps.c)
