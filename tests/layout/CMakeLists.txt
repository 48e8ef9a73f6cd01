foreach(name cast digits dtype layout notes permutation tensor)
  axismap_test(${name} LIBRARIES axismap_layout_cases m)
endforeach()
