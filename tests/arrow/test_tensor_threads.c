/* Metadata parsed on many threads, and one array shared by them. This is for TSan above all. */
#include <pthread.h>
#include <stdio.h>

#include "arrow/fixtures.h"

enum { THREADS = 8, ROUNDS = 300 };

typedef struct worker {
    pthread_t thread;
    int number;
    axm_tensor_array *slice; /* the worker destroys it */
    int right_answers;
} worker;

/* Each worker's text is wrong at another byte, and its message must say which. */
static bool parses_its_own_text(int number) {
    const struct ArrowSchema *storage = LIST_OF("+w:0", LEAF("l"));
    char text[64];
    char words[64];
    axm_tensor_type *type = NULL;
    axm_error error;
    size_t length =
        (size_t)snprintf(text, sizeof text, "%*s{\"shape\":[0,%d]}", number, "", number);
    const bool parsed = axm_tensor_type_parse(&type, storage, text, length, &error) == AXM_OK &&
                        axm_tensor_type_stored_shape(type)->extents[1] == number;
    axm_tensor_type_destroy(type);
    length = (size_t)snprintf(text, sizeof text, "%*s[1 2]", number, "");
    (void)snprintf(words, sizeof words, "at byte %d", number + 3);
    return parsed && axm_tensor_type_parse(&type, storage, text, length, &error) == AXM_INVALID &&
           strstr(error.message, words) != NULL;
}

static void *work(void *argument) {
    worker *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        axm_tensor_array *again = NULL;
        struct ArrowArray storage;
        if (axm_tensor_array_slice(&again, self->slice, 0, 1, NULL) == AXM_OK &&
            axm_tensor_array_export(again, &storage, NULL) == AXM_OK) {
            self->right_answers +=
                parses_its_own_text(self->number) && storage.offset == self->number;
            storage.release(&storage);
        }
        axm_tensor_array_destroy(again);
    }
    axm_tensor_array_destroy(self->slice);
    return NULL;
}

static void threads_parse_and_share(void **state) {
    (void)state;
    int releases = 0;
    axm_tensor_type *type = make_type((cell){{1, {2}}, NULL, {0}});
    axm_tensor_array *array = NULL;
    assert_ok(axm_tensor_array_from_values(&array, type, THREADS, counting(), COUNTING_SIZE, NULL,
                                           &(axm_owner){count_release, &releases}, &error));
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.number = i};
        assert_ok(axm_tensor_array_slice(&workers[i].slice, array, i, 1, &error));
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_int_equal(workers[i].right_answers, ROUNDS);
    }
    assert_int_equal(releases, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_parse_and_share)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
