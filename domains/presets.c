/*
 * The presets, as data. To add one, add its row here and to the table in docs/layouts.md. Mark it
 * RUN only with a test in tests/frameworks that compares it with the real framework.
 */
#include <axismap/preset.h>

#include "core/arithmetic.h"

#define RUN true
#define DOCUMENTED false

static const axm_preset presets[] = {
    {"torch:conv", "OIHW", 0, DOCUMENTED},
    {"torch:conv1d", "OIW", 0, DOCUMENTED},
    {"torch:conv3d", "OIDHW", 0, DOCUMENTED},
    {"torch:depthwise", "(CM)1HW", 0, DOCUMENTED},
    {"torch:deconv", "IOHW", 0, DOCUMENTED},
    {"torch:deconv_grouped", "(GI)OHW", 0, DOCUMENTED},
    {"torch:dense", "OI", 0, DOCUMENTED},
    {"torch:contiguous", "NCHW", 0, DOCUMENTED},
    {"torch:channels_last", "NHWC", 0, DOCUMENTED},

    {"onnx:conv", "OIHW", 0, DOCUMENTED},
    {"onnx:conv1d", "OIW", 0, DOCUMENTED},
    {"onnx:conv3d", "OIDHW", 0, DOCUMENTED},
    {"onnx:depthwise", "(CM)1HW", 0, DOCUMENTED},
    {"onnx:deconv", "IOHW", 0, DOCUMENTED},
    {"onnx:deconv_grouped", "(GI)OHW", 0, DOCUMENTED},
    {"onnx:dense", "OI", 0, DOCUMENTED}, /* Gemm with transB */
    {"onnx:matmul", "IO", 0, DOCUMENTED},

    {"coreml:conv", "OIHW", 0, DOCUMENTED},
    {"coreml:conv1d", "OIW", 0, DOCUMENTED},
    {"coreml:conv3d", "OIDHW", 0, DOCUMENTED},
    {"coreml:depthwise", "(CM)1HW", 0, DOCUMENTED},
    {"coreml:deconv", "IOHW", 0, DOCUMENTED},
    {"coreml:deconv_grouped", "(GI)OHW", 0, DOCUMENTED},
    {"coreml:dense", "OI", 0, DOCUMENTED},

    {"caffe:conv", "OIHW", 0, DOCUMENTED},
    {"caffe:conv1d", "OIW", 0, DOCUMENTED},
    {"caffe:conv3d", "OIDHW", 0, DOCUMENTED},
    {"caffe:depthwise", "(CM)1HW", 0, DOCUMENTED},
    {"caffe:deconv", "IOHW", 0, DOCUMENTED},
    {"caffe:deconv_grouped", "(GI)OHW", 0, DOCUMENTED},
    {"caffe:dense", "OI", 0, DOCUMENTED},

    {"keras:conv", "HWIO", 0, DOCUMENTED},
    {"keras:conv1d", "WIO", 0, DOCUMENTED},
    {"keras:conv3d", "DHWIO", 0, DOCUMENTED},
    {"keras:depthwise", "HWCM", 0, DOCUMENTED},
    {"keras:deconv", "HWOI", 0, DOCUMENTED},
    {"keras:dense", "IO", 0, DOCUMENTED},

    {"tensorflow:conv", "HWIO", 0, DOCUMENTED},
    {"tensorflow:conv1d", "WIO", 0, DOCUMENTED},
    {"tensorflow:conv3d", "DHWIO", 0, DOCUMENTED},
    {"tensorflow:depthwise", "HWCM", 0, DOCUMENTED},
    {"tensorflow:deconv", "HWOI", 0, DOCUMENTED},
    {"tensorflow:dense", "IO", 0, DOCUMENTED},

    {"tflite:conv", "OHWI", 0, DOCUMENTED},
    {"tflite:conv1d", "OWI", 0, DOCUMENTED},   /* the bytes of a CONV_2D filter of height 1 */
    {"tflite:conv3d", "DHWIO", 0, DOCUMENTED}, /* CONV_3D keeps TensorFlow's order */
    {"tflite:depthwise", "1HW(CM)", 0, DOCUMENTED},
    {"tflite:deconv", "OHWI", 0, DOCUMENTED},
    {"tflite:dense", "OI", 0, DOCUMENTED},

    /* CMSIS-NN has no convolution in three dimensions. */
    {"cmsis:conv", "OHWI", 0, DOCUMENTED},
    {"cmsis:conv1d", "OWI", 0, DOCUMENTED},
    {"cmsis:depthwise", "1HW(CM)", 0, DOCUMENTED},
    {"cmsis:deconv", "OHWI", 0, DOCUMENTED},
    {"cmsis:dense", "OI", 0, DOCUMENTED},

    {"flax:conv", "HWIO", 0, DOCUMENTED},
    {"flax:conv1d", "WIO", 0, DOCUMENTED},
    {"flax:conv3d", "DHWIO", 0, DOCUMENTED},
    {"flax:depthwise", "HW1(CM)", 0, DOCUMENTED},
    {"flax:deconv", "-H-WIO", 0, DOCUMENTED}, /* with transpose_kernel=False, the default */
    {"flax:dense", "IO", 0, DOCUMENTED},

    {"mlx:conv", "OHWI", 0, DOCUMENTED},
    {"mlx:conv1d", "OWI", 0, DOCUMENTED},
    {"mlx:conv3d", "ODHWI", 0, DOCUMENTED},
    {"mlx:depthwise", "(CM)HW1", 0, DOCUMENTED},
    {"mlx:deconv", "OHWI", 0, DOCUMENTED},
    {"mlx:dense", "OI", 0, DOCUMENTED},

    {"tensorrt:CHW2", "NCHW2c", 0, DOCUMENTED},
    {"tensorrt:CHW4", "NCHW4c", 0, DOCUMENTED},
    {"tensorrt:CHW16", "NCHW16c", 0, DOCUMENTED},
    {"tensorrt:CHW32", "NCHW32c", 0, DOCUMENTED},
    {"tensorrt:HWC8", "NHW(C8c)", 0, DOCUMENTED},
    {"tensorrt:HWC16", "NHW(C16c)", 0, DOCUMENTED},
    {"tensorrt:DLA_LINEAR", "NCH(W?w)", 64, DOCUMENTED},

    {"mnn:NC4HW4", "NCHW4c", 0, DOCUMENTED},
    {"mnn:C4NHW4", "CNHW4c", 0, DOCUMENTED}, /* how newer CPU back ends hold NC4HW4 */

    {"ascend:NC1HWC0", "NCHW?c", 32, DOCUMENTED},
    {"ascend:FRACTAL_Z", "(IHW)O16o?i", 32, DOCUMENTED},

    {"rk3588:NC1HWC2", "NCHW?c", 16, DOCUMENTED},
    {"rk356x:NC1HWC2", "NCHW?c", 8, DOCUMENTED},

    {"ethos-u:NHCWB16", "NHCW16c", 0, DOCUMENTED},
};

const axm_preset *axm_preset_at(size_t position) {
    return position < AXM_COUNT_OF(presets) ? &presets[position] : NULL;
}
