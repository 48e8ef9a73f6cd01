#include <axismap/matrix.h>

#include "domains/codec_rules.h"

static void validity(void **state) {
    (void)state;
    check_validity(&axm_matrix_domain, (const int[AXM_MAX_RANK]){0, 6},
                   (const int[AXM_MAX_RANK]){1, 1}, (const int[AXM_MAX_RANK]){1, 0});
    axm_shape tensor;
    assert_fails(
        axm_matrix_decode_shape(&(axm_matrix_decoder){0}, &(axm_matrix_shape){0}, &tensor, &error),
        "Height");
}

static void clones_are_independent(void **state) {
    (void)state;
    const axm_permutation permutation = mapping((const int[]){1, 0}, 2);
    axm_matrix_encoder encoder = {permutation};
    axm_matrix_decoder decoder = {permutation};
    axm_matrix_encoder clone = encoder;
    check_independent(&encoder.permutation, &clone.permutation, AXM_MATRIX_HEIGHT);
    check_independent(&permutation, &encoder.permutation, AXM_MATRIX_HEIGHT);
    check_independent(&permutation, &decoder.permutation, AXM_MATRIX_HEIGHT);
}

static void encodes(void **state) {
    (void)state;
    axm_matrix_encoder encoder;
    assert_ok(axm_matrix_encoder_parse(&encoder, "WH", &error));
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_MATRIX_HEIGHT), 1);
    assert_int_equal(axm_permutation_get(&encoder.permutation, AXM_MATRIX_WIDTH), 0);

    axm_matrix_shape shape;
    assert_ok(axm_matrix_encode_shape(&encoder, &(axm_shape){2, {5, 7}}, &shape, &error));
    assert_int_equal(shape.height, 7);
    assert_int_equal(shape.width, 5);

    axm_index tensor;
    const axm_matrix_index index = {.row = 2, .column = 3};
    assert_ok(axm_matrix_encode_index(&encoder, &index, &tensor, &error));
    assert_int_equal(tensor.rank, 2);
    assert_list(tensor.coordinates, 3, 2);
}

static void decodes(void **state) {
    (void)state;
    axm_matrix_decoder decoder;
    assert_ok(axm_matrix_decoder_parse(&decoder, "wh", &error));

    axm_shape tensor;
    const axm_matrix_shape shape = {.height = 5, .width = 7};
    assert_ok(axm_matrix_decode_shape(&decoder, &shape, &tensor, &error));
    assert_true(axm_shape_equal(&tensor, &(axm_shape){2, {7, 5}}));

    axm_matrix_index index;
    assert_ok(axm_matrix_decode_index(&decoder, &(axm_index){2, {2, 3}}, &index, &error));
    assert_int_equal(index.row, 3);
    assert_int_equal(index.column, 2);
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
