target_sources(axismap_core_objects PRIVATE
  emitter.c
  expression.c
  extent_formulas.c
  languages/arrays.c
  languages/c.c
  languages/cute.c
  languages/einops.c
  languages/index_code.c
  languages/mlir.c
  languages/numpy.c
  languages/python.c
  languages/torch.c
  languages/tvm.c
  print.c
  print_steps.c
  steps.c)
