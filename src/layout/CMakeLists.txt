target_sources(axismap_core_objects PRIVATE
  ambiguity.c
  codec.c
  digits.c
  domain.c
  dtype.c
  element.c
  extents.c
  layout.c
  layout_notation.c
  layout_pair.c
  layout_shape.c
  notes.c
  permutation.c
  shape.c
  strides.c
  tensor.c
  version.c)
