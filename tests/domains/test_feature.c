#include <axismap/feature.h>

#include "domains/codec_rules.h"

static void validity(void **state) {
    (void)state;
    check_four_axis_validity(&axm_feature_domain);
    axm_shape tensor;
    assert_fails(axm_feature_decode_shape(&(axm_feature_decoder){0}, &(axm_feature_shape){0},
                                          &tensor, &error),
                 "Count");
}

static void clones_are_independent(void **state) {
    (void)state;
    const axm_permutation permutation = mapping((const int[]){0, 3, 1, 2}, 4);
    axm_feature_encoder encoder = {permutation};
    axm_feature_decoder decoder = {permutation};
    axm_feature_encoder clone = encoder;
    check_independent(&encoder.permutation, &clone.permutation, AXM_FEATURE_HEIGHT);
    check_independent(&permutation, &encoder.permutation, AXM_FEATURE_HEIGHT);
    check_independent(&permutation, &decoder.permutation, AXM_FEATURE_HEIGHT);
}

static void encodes(void **state) {
    (void)state;
    axm_feature_encoder encoder;
    assert_ok(axm_feature_encoder_parse(&encoder, "NHWC", &error));
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FEATURE_COUNT), 0);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FEATURE_DEPTH), 3);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FEATURE_HEIGHT), 1);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_FEATURE_WIDTH), 2);

    axm_feature_shape shape;
    assert_ok(
        axm_feature_encode_shape(&encoder, &(axm_shape){4, {1, 720, 1280, 3}}, &shape, &error));
    assert_int_equal(shape.count, 1);
    assert_int_equal(shape.depth, 3);
    assert_int_equal(shape.height, 720);
    assert_int_equal(shape.width, 1280);

    axm_index tensor;
    const axm_feature_index index = {.batch = 0, .channel = 1, .row = 2, .column = 3};
    assert_ok(axm_feature_encode_index(&encoder, &index, &tensor, &error));
    assert_int_equal(tensor.rank, 4);
    assert_list(tensor.coordinates, 0, 2, 3, 1);
}

static void decodes(void **state) {
    (void)state;
    axm_feature_decoder decoder;
    assert_ok(axm_feature_decoder_parse(&decoder, "nhwc", &error));

    axm_shape tensor;
    const axm_feature_shape shape = {.count = 1, .depth = 3, .height = 720, .width = 1280};
    assert_ok(axm_feature_decode_shape(&decoder, &shape, &tensor, &error));
    assert_true(axm_shape_equal(&tensor, &(axm_shape){4, {1, 720, 1280, 3}}));

    axm_feature_index index;
    assert_ok(axm_feature_decode_index(&decoder, &(axm_index){4, {0, 2, 3, 1}}, &index, &error));
    assert_int_equal(index.batch, 0);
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
