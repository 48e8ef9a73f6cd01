target_sources(axismap_objects PRIVATE
  checkpoint.c
  folder.c
  fused.c
  globs.c
  index.c
  matching.c
  metadata.c
  move.c
  names.c
  record.c
  rule.c
  rules.c
  save.c
  shards.c
  steps.c)
