target_sources(axismap_core_objects PRIVATE
  conversion.c
  general.c
  kind.c
  lines.c
  move.c
  nests.c
  outlet.c
  pattern.c
  plan.c
  print.c
  problem.c
  run.c
  schedule.c
  stage.c
  tensor_copy.c
  tiling.c
  walk.c)
