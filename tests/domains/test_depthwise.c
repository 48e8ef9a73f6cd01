#include <axismap/depthwise.h>

#include "domains/codec_rules.h"

static void validity(void **state) {
    (void)state;
    check_four_axis_validity(&axm_depthwise_domain);
    axm_shape tensor;
    assert_fails(axm_depthwise_decode_shape(&(axm_depthwise_decoder){0}, &(axm_depthwise_shape){0},
                                            &tensor, &error),
                 "Depth");
}

static void clones_are_independent(void **state) {
    (void)state;
    const axm_permutation permutation = mapping((const int[]){3, 0, 1, 2}, 4);
    axm_depthwise_encoder encoder = {permutation};
    axm_depthwise_decoder decoder = {permutation};
    axm_depthwise_encoder clone = encoder;
    check_independent(&encoder.permutation, &clone.permutation, AXM_DEPTHWISE_HEIGHT);
    check_independent(&permutation, &encoder.permutation, AXM_DEPTHWISE_HEIGHT);
    check_independent(&permutation, &decoder.permutation, AXM_DEPTHWISE_HEIGHT);
}

static void encodes(void **state) {
    (void)state;
    axm_depthwise_encoder encoder;
    assert_ok(axm_depthwise_encoder_parse(&encoder, "CHWM", &error));
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_DEPTHWISE_DEPTH), 0);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_DEPTHWISE_MULTIPLIER), 3);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_DEPTHWISE_HEIGHT), 1);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_DEPTHWISE_WIDTH), 2);

    axm_depthwise_shape shape;
    assert_ok(axm_depthwise_encode_shape(&encoder, &(axm_shape){4, {8, 1, 7, 4}}, &shape, &error));
    assert_int_equal(shape.depth, 8);
    assert_int_equal(shape.multiplier, 4);
    assert_int_equal(shape.height, 1);
    assert_int_equal(shape.width, 7);

    axm_index tensor;
    const axm_depthwise_index index = {.channel = 1, .nth = 2, .row = 0, .column = 3};
    assert_ok(axm_depthwise_encode_index(&encoder, &index, &tensor, &error));
    assert_int_equal(tensor.rank, 4);
    assert_list(tensor.coordinates, 1, 0, 3, 2);
}

static void decodes(void **state) {
    (void)state;
    axm_depthwise_decoder decoder;
    assert_ok(axm_depthwise_decoder_parse(&decoder, "chwm", &error));

    axm_shape tensor;
    const axm_depthwise_shape shape = {.depth = 8, .multiplier = 1, .height = 7, .width = 4};
    assert_ok(axm_depthwise_decode_shape(&decoder, &shape, &tensor, &error));
    assert_true(axm_shape_equal(&tensor, &(axm_shape){4, {8, 7, 4, 1}}));

    axm_depthwise_index index;
    assert_ok(axm_depthwise_decode_index(&decoder, &(axm_index){4, {4, 2, 1, 0}}, &index, &error));
    assert_int_equal(index.channel, 4);
    assert_int_equal(index.nth, 0);
    assert_int_equal(index.row, 2);
    assert_int_equal(index.column, 1);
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
