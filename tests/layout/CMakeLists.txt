foreach(name cast digits dtype layout ambiguity permutation tensor)
  axismap_test(${name} LIBRARIES axismap_layout_cases m)
endforeach()
