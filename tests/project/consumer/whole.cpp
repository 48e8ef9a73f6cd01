// The parts that need other libraries, from C++: JSON and threads.
#include <cstdio>

#include <axismap/axismap.h>

int main() {
    axm_tensor_type_spec spec = {};
    spec.size = sizeof spec;
    spec.dtype = AXM_F32;
    spec.shape = {2, {3, 4}};
    axm_tensor_type *type = nullptr;
    axm_thread_pool *pool = nullptr;
    axm_error error;
    const bool failed = axm_tensor_type_create(&type, &spec, &error) != AXM_OK ||
                        axm_thread_pool_create(&pool, 2, &error) != AXM_OK;
    std::puts(failed ? error.message : axm_tensor_type_metadata(type));
    axm_thread_pool_destroy(pool);
    axm_tensor_type_destroy(type);
    return failed;
}
