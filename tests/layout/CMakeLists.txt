foreach(name cast dtype layout map ambiguity permutation tensor)
  axismap_test(${name} LIBRARIES axismap_layout_cases m)
endforeach()
