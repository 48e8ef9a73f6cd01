axismap_test(formulas LIBRARIES axismap_layout_cases axismap_failing_allocator m)
axismap_test(indexer LIBRARIES axismap_layout_cases m)
axismap_test(view LIBRARIES axismap_layout_cases m)

# test_printers.py runs this.
add_executable(random_formulas random_formulas.c)
axismap_own_code(random_formulas)
target_include_directories(random_formulas PRIVATE ..)
target_link_libraries(random_formulas PRIVATE axismap::core_static)
