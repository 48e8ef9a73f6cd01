#include <axismap/filter.h>

#include "domains/codec_rules.h"

static void validity(void **state) {
    (void)state;
    check_four_axis_validity(&axm_filter_domain);
    axm_shape tensor;
    assert_fails(
        axm_filter_decode_shape(&(axm_filter_decoder){0}, &(axm_filter_shape){0}, &tensor, &error),
        "Count");
}

static void clones_are_independent(void **state) {
    (void)state;
    const axm_permutation permutation = mapping((const int[]){0, 3, 1, 2}, 4);
    axm_filter_encoder encoder = {permutation};
    axm_filter_decoder decoder = {permutation};
    axm_filter_encoder clone = encoder;
    check_independent(&encoder.permutation, &clone.permutation, AXM_FILTER_HEIGHT);
    check_independent(&permutation, &encoder.permutation, AXM_FILTER_HEIGHT);
    check_independent(&permutation, &decoder.permutation, AXM_FILTER_HEIGHT);
}

static void encodes(void **state) {
    (void)state;
    axm_filter_encoder encoder;
    assert_ok(axm_filter_encoder_parse(&encoder, "OHWI", &error));
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FILTER_COUNT), 0);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FILTER_DEPTH), 3);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FILTER_HEIGHT), 1);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FILTER_WIDTH), 2);

    axm_filter_shape shape;
    assert_ok(axm_filter_encode_shape(&encoder, &(axm_shape){4, {8, 1, 7, 4}}, &shape, &error));
    assert_int_equal(shape.count, 8);
    assert_int_equal(shape.depth, 4);
    assert_int_equal(shape.height, 1);
    assert_int_equal(shape.width, 7);

    axm_index tensor;
    const axm_filter_index index = {.nth = 1, .channel = 2, .row = 0, .column = 3};
    assert_ok(axm_filter_encode_index(&encoder, &index, &tensor, &error));
    assert_int_equal(tensor.rank, 4);
    assert_list(tensor.coordinates, 1, 0, 3, 2);
}

static void decodes(void **state) {
    (void)state;
    axm_filter_decoder decoder;
    assert_ok(axm_filter_decoder_parse(&decoder, "ohwi", &error));

    axm_shape tensor;
    const axm_filter_shape shape = {.count = 10, .depth = 3, .height = 6, .width = 8};
    assert_ok(axm_filter_decode_shape(&decoder, &shape, &tensor, &error));
    assert_true(axm_shape_equal(&tensor, &(axm_shape){4, {10, 6, 8, 3}}));

    axm_filter_index index;
    assert_ok(axm_filter_decode_index(&decoder, &(axm_index){4, {0, 2, 3, 1}}, &index, &error));
    assert_int_equal(index.nth, 0);
    assert_int_equal(index.channel, 1);
    assert_int_equal(index.row, 2);
    assert_int_equal(index.column, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validity),
        cmocka_unit_test(clones_are_independent),
        cmocka_unit_test(encodes),
        cmocka_unit_test(decodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
