target_sources(axismap_core_objects PRIVATE
  conversion.c
  general.c
  kind.c
  move.c
  nests.c
  output.c
  pattern.c
  plan.c
  print.c
  problem.c
  run.c
  schedule.c
  stage.c
  tensor_copy.c
  walk.c)
