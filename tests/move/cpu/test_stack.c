/* The bounds that plan.h states, measured on a stack that is painted before the calls. */
#include <pthread.h>
#include <stdlib.h>

#include "move/cpu/kernels/compiler.h"
#include "support/check.h"
#include "support/guarded.h"
#include "support/layout_case.h"

enum { BOUND = 48 << 10 };
#if defined(AXM_SMALL)
enum { RUN_BOUND = 8 << 10 };
#else
enum { RUN_BOUND = BOUND };
#endif
enum { STACK_BYTES = 256 << 10, PAINT = 0xC3, MOST_BYTES = 4 << 20 };

typedef struct trial {
    layout_case c;
    void (*calls)(struct trial *);
    const uint8_t *top;
    axm_status status;
    axm_error error;
    axm_plan *plan;
    uint8_t memory[MOST_BYTES];
    uint8_t source[MOST_BYTES];
    uint8_t target[MOST_BYTES];
} trial;

static void make_plan(trial *t) {
    t->status = axm_plan_init(&t->plan, t->memory, MOST_BYTES, &t->c.spec, &t->error);
}

static void run_plan(trial *t) {
    t->status =
        axm_plan_run(t->plan, t->source, MOST_BYTES, t->target, MOST_BYTES, NULL, &t->error);
}

static void copy_tensor(trial *t) {
    static axm_tensor source;
    static axm_tensor target;
    const case_side *side = &t->c.source;
    source = (axm_tensor){.buffer = t->source,
                          .buffer_size = MOST_BYTES,
                          .offset = side->offset,
                          .dtype = side->dtype,
                          .shape = side->shape};
    target = source;
    target.buffer = t->target;
    target.offset = 0;
    int64_t stride = (int64_t)axm_dtype_size(side->dtype);
    for (int i = 0; i < side->shape.rank; stride *= side->shape.extents[i++]) {
        source.strides[i] = side->strides[i];
        target.strides[i] = stride;
    }
    t->status = axm_tensor_copy(&source, &target, &t->error);
}

static void *start(void *context) {
    trial *t = context;
    t->top = __builtin_frame_address(0);
    t->calls(t);
    return NULL;
}

static ptrdiff_t stack_used(trial *t, const guarded_buffer *stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    memset(stack->bytes, PAINT, stack->size);
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack->bytes, stack->size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, start, t), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    assert_int_equal(t->status, AXM_OK);
    const uint8_t *deepest = stack->bytes;
    while (*deepest == PAINT) {
        deepest++;
    }
    return t->top - deepest;
}

static void check_calls(void (*calls)(trial *), unsigned feature_mask, ptrdiff_t bound) {
#if defined(AXM_SANITISED) || !defined(__OPTIMIZE__)
    skip(); /* the bounds are those of an optimised build */
#endif
    static trial t;
    guarded_buffer stack = guarded_create(STACK_BYTES, false);
    random_state random = {1};
    ptrdiff_t most = 0;
    t.calls = calls;
    for (unsigned i = 0; i < 400; i++) {
        case_make(&t.c, &random, i & feature_mask, i % 3 == 0 ? 2000 : 200000);
        if (t.c.source.size <= MOST_BYTES && t.c.target.size <= MOST_BYTES) {
            make_plan(&t);
            calls(&t); /* the dynamic linker has its turn on another stack */
            most = axm_max(most, stack_used(&t, &stack));
        }
    }
    guarded_destroy(&stack);
    print_message("%td bytes at most\n", most);
    assert_in_range(most, 1024, bound);
}

static void making_a_plan(void **state) {
    (void)state;
    check_calls(make_plan, CASE_BLOCKS | CASE_STRIDES | CASE_CONVERSION, BOUND);
}

static void running_a_plan(void **state) {
    (void)state;
    check_calls(run_plan, CASE_BLOCKS | CASE_STRIDES | CASE_CONVERSION, RUN_BOUND);
}

static void copying_a_tensor(void **state) {
    (void)state;
    check_calls(copy_tensor, CASE_STRIDES, BOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(making_a_plan),
                                       cmocka_unit_test(running_a_plan),
                                       cmocka_unit_test(copying_a_tensor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
