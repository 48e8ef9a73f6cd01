/* Blocked layouts, spelled as oneDNN spells them, against its own reorders: padding included. */
#include <dnnl.h>

#include <axismap/plan.h>

#include "support/check.h"
#include "support/guarded.h"

#define assert_dnnl(call) assert_int_equal(call, dnnl_success)

/* A layout's name serves both libraries. */
#define FORMAT(name)                                                                               \
    { #name, dnnl_##name }

typedef struct format {
    const char *name;
    dnnl_format_tag_t tag;
} format;

typedef struct problem {
    const char *axes;
    dnnl_dims_t extents;
    axm_dtype dtype;
    dnnl_engine_t engine;
} problem;

typedef struct memory {
    dnnl_memory_t handle;
    guarded_buffer buffer;
} memory;

/* Version 3 made descriptors opaque, and renamed their calls. */
#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t descriptor;
#else
typedef const dnnl_memory_desc_t *descriptor;
#endif

static descriptor descriptor_of(const memory *described) {
    descriptor result = NULL;
    assert_dnnl(dnnl_memory_get_memory_desc(described->handle, &result));
    return result;
}

/* Its bytes start as junk, so that padding counts only if it is written. */
static memory memory_create(const problem *work, const format *layout) {
    const dnnl_data_type_t type = work->dtype == AXM_F32 ? dnnl_f32 : dnnl_s8;
    const int rank = (int)strlen(work->axes);
    memory made;
#if DNNL_VERSION_MAJOR >= 3
    dnnl_memory_desc_t wanted = NULL;
    assert_dnnl(dnnl_memory_desc_create_with_tag(&wanted, rank, work->extents, type, layout->tag));
    assert_dnnl(dnnl_memory_create(&made.handle, wanted, work->engine, DNNL_MEMORY_NONE));
    assert_dnnl(dnnl_memory_desc_destroy(wanted));
#else
    dnnl_memory_desc_t wanted;
    assert_dnnl(dnnl_memory_desc_init_by_tag(&wanted, rank, work->extents, type, layout->tag));
    assert_dnnl(dnnl_memory_create(&made.handle, &wanted, work->engine, DNNL_MEMORY_NONE));
#endif
    made.buffer = guarded_create(dnnl_memory_desc_get_size(descriptor_of(&made)), false);
    memset(made.buffer.bytes, 0x55, made.buffer.size);
    assert_dnnl(dnnl_memory_set_data_handle(made.handle, made.buffer.bytes));
    return made;
}

static void memory_destroy(memory *made) {
    assert_dnnl(dnnl_memory_destroy(made->handle));
    guarded_destroy(&made->buffer);
}

static void reorder(const problem *work, const memory *source, const memory *target) {
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, source->handle},
                                         {DNNL_ARG_TO, target->handle}};
    dnnl_primitive_desc_t description = NULL;
    dnnl_primitive_t primitive = NULL;
    dnnl_stream_t stream = NULL;
    assert_dnnl(dnnl_reorder_primitive_desc_create(&description, descriptor_of(source),
                                                   work->engine, descriptor_of(target),
                                                   work->engine, NULL));
    assert_dnnl(dnnl_primitive_create(&primitive, description));
    assert_dnnl(dnnl_stream_create(&stream, work->engine, dnnl_stream_default_flags));
    assert_dnnl(dnnl_primitive_execute(primitive, stream, 2, arguments));
    assert_dnnl(dnnl_stream_wait(stream));
    assert_dnnl(dnnl_stream_destroy(stream));
    assert_dnnl(dnnl_primitive_destroy(primitive));
    assert_dnnl(dnnl_primitive_desc_destroy(description));
}

static void assert_plan_gives(const problem *work, const format *from, const memory *source,
                              const format *to, const memory *expected) {
    axm_extents extents = {0};
    axm_layout layout;
    axm_plan_spec spec = {.size = sizeof spec,
                          .from = from->name,
                          .to = to->name,
                          .dtype = work->dtype,
                          .extents = &extents};
    for (int i = 0; work->axes[i] != '\0'; i++) {
        assert_ok(axm_extents_set(&extents, work->axes[i], work->extents[i], &error));
    }
    assert_ok(axm_layout_parse(&layout, from->name, &error));
    assert_ok(axm_layout_shape(&layout, &extents, &spec.shape, &error));
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_int_equal(axm_plan_source(plan)->buffer_size, source->buffer.size);
    assert_int_equal(axm_plan_target(plan)->buffer_size, expected->buffer.size);

    guarded_buffer target = guarded_create(expected->buffer.size, true);
    memset(target.bytes, 0xAA, target.size);
    assert_ok(axm_plan_run(plan, source->buffer.bytes, source->buffer.size, target.bytes,
                           target.size, NULL, &error));
    assert_memory_equal(target.bytes, expected->buffer.bytes, target.size);
    guarded_destroy(&target);
    axm_plan_destroy(plan);
}

/* oneDNN makes every format from the first, which is plain; plans then join every pair. */
static void compare_formats(problem work, const format *formats, size_t count) {
    memory memories[8];
    assert_true(count <= AXM_COUNT_OF(memories));
    assert_dnnl(dnnl_engine_create(&work.engine, dnnl_cpu, 0));
    memories[0] = memory_create(&work, &formats[0]);
    for (size_t i = 0; i < memories[0].buffer.size / axm_dtype_size(work.dtype); i++) {
        const float value = (float)(i + 1);
        if (work.dtype == AXM_F32) {
            memcpy(memories[0].buffer.bytes + i * sizeof value, &value, sizeof value);
        } else {
            memories[0].buffer.bytes[i] = (unsigned char)(i % 251 + 1);
        }
    }
    for (size_t i = 1; i < count; i++) {
        memories[i] = memory_create(&work, &formats[i]);
        reorder(&work, &memories[0], &memories[i]);
    }
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; to < count; to++) {
            assert_plan_gives(&work, &formats[from], &memories[from], &formats[to], &memories[to]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        memory_destroy(&memories[i]);
    }
    assert_dnnl(dnnl_engine_destroy(work.engine));
}

static void compare_with_ragged_channels(const char *axes, const format *formats, size_t count) {
    static const int64_t first_two[][2] = {{20, 19}, {19, 20}, {32, 16}};
    static const axm_dtype dtypes[] = {AXM_F32, AXM_I8};
    for (size_t i = 0; i < AXM_COUNT_OF(first_two); i++) {
        for (size_t j = 0; j < AXM_COUNT_OF(dtypes); j++) {
            const problem work = {axes, {first_two[i][0], first_two[i][1], 3, 7}, dtypes[j], NULL};
            compare_formats(work, formats, count);
        }
    }
}

static void feature_maps_equal_onednn(void **state) {
    (void)state;
    const format formats[] = {FORMAT(nchw),    FORMAT(nhwc),       FORMAT(nChw8c),
                              FORMAT(nChw16c), FORMAT(NChw16n16c), FORMAT(chwn)};
    compare_with_ragged_channels("NCHW", formats, AXM_COUNT_OF(formats));
}

static void filters_equal_onednn(void **state) {
    (void)state;
    const format formats[] = {FORMAT(oihw),        FORMAT(hwio),     FORMAT(OIhw4i16o4i),
                              FORMAT(OIhw8i16o2i), FORMAT(OIhw8i8o), FORMAT(Ohwi16o)};
    compare_with_ragged_channels("OIHW", formats, AXM_COUNT_OF(formats));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(feature_maps_equal_onednn),
        cmocka_unit_test(filters_equal_onednn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
