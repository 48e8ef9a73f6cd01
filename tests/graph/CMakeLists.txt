axismap_test(calls LIBRARIES axismap::core_static axismap_failing_allocator)
axismap_test(remap LIBRARIES axismap::core_static)
