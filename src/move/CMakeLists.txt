target_sources(axismap_core_objects PRIVATE
  conversion.c
  find_nests.c
  kind.c
  nest.c
  plan.c
  problem.c)
