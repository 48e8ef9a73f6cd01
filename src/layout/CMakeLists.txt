target_sources(axismap_core_objects PRIVATE
  ambiguity.c
  codec.c
  domain.c
  dtype.c
  element.c
  extents.c
  layout.c
  layout_notation.c
  layout_pair.c
  layout_shape.c
  map.c
  permutation.c
  shape.c
  strides.c
  symbols.c
  tensor.c
  version.c)
