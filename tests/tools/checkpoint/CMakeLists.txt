axismap_test(globs LIBRARIES axismap::axismap_static)
