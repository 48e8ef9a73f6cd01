target_sources(axismap_core_objects PRIVATE
  answer.c arrangement.c candidates.c edits.c elimination.c estimate.c form.c graph.c group.c
  group_sum.c margin.c min_cut.c order.c remap.c remap_interval.c remap_reshape.c remap_strides.c
  rule.c rule_names.c rule_notation.c search.c seeds.c solve.c tensors.c unit_axes.c)
