/*
 * The presets, as data. To add one, add its row here and to the table in docs/presets.md. Mark it
 * RUN only with a test in tests/frameworks that compares it with the real framework.
 */
#include <axismap/preset.h>

#include "support/arithmetic.h"

#define RUN true
#define DOCUMENTED false

static const axm_preset presets[] = {
    {"torch:conv", "OIHW", 0, RUN},
    {"torch:conv1d", "OIW", 0, RUN},
    {"torch:conv3d", "OIDHW", 0, RUN},
    {"torch:depthwise", "(CM)1HW", 0, RUN},
    {"torch:deconv", "IOHW", 0, RUN},
    {"torch:deconv_grouped", "(GI)OHW", 0, RUN},
    {"torch:dense", "OI", 0, RUN},
    {"torch:contiguous", "NCHW", 0, RUN},
    {"torch:channels_last", "NHWC", 0, RUN},

    {"onnx:conv", "OIHW", 0, RUN},
    {"onnx:conv1d", "OIW", 0, RUN},
    {"onnx:conv3d", "OIDHW", 0, RUN},
    {"onnx:depthwise", "(CM)1HW", 0, RUN},
    {"onnx:deconv", "IOHW", 0, RUN},
    {"onnx:deconv_grouped", "(GI)OHW", 0, RUN},
    {"onnx:dense", "OI", 0, RUN}, /* Gemm with transB */
    {"onnx:matmul", "IO", 0, RUN},

    {"coreml:conv", "OIHW", 0, RUN},
    {"coreml:conv1d", "OIW", 0, RUN},
    {"coreml:conv3d", "OIDHW", 0, RUN},
    {"coreml:depthwise", "(CM)1HW", 0, RUN},
    {"coreml:deconv", "IOHW", 0, RUN},
    {"coreml:deconv_grouped", "(GI)OHW", 0, RUN},
    {"coreml:dense", "OI", 0, RUN},

    {"caffe:conv", "OIHW", 0, RUN},
    {"caffe:conv1d", "OIW", 0, RUN},
    {"caffe:conv3d", "OIDHW", 0, RUN},
    {"caffe:depthwise", "(CM)1HW", 0, RUN},
    {"caffe:deconv", "IOHW", 0, RUN},
    {"caffe:deconv_grouped", "(GI)OHW", 0, RUN},
    {"caffe:dense", "OI", 0, RUN},

    {"keras:conv", "HWIO", 0, RUN},
    {"keras:conv1d", "WIO", 0, RUN},
    {"keras:conv3d", "DHWIO", 0, RUN},
    {"keras:depthwise", "HWCM", 0, RUN},
    {"keras:deconv", "HWOI", 0, RUN},
    {"keras:dense", "IO", 0, RUN},

    {"tensorflow:conv", "HWIO", 0, RUN},
    {"tensorflow:conv1d", "WIO", 0, RUN},
    {"tensorflow:conv3d", "DHWIO", 0, RUN},
    {"tensorflow:depthwise", "HWCM", 0, RUN},
    {"tensorflow:deconv", "HWOI", 0, RUN},
    {"tensorflow:dense", "IO", 0, RUN},

    {"tflite:conv", "OHWI", 0, RUN},
    {"tflite:conv1d", "OWI", 0, RUN},   /* the bytes of a CONV_2D filter of height 1 */
    {"tflite:conv3d", "DHWIO", 0, RUN}, /* CONV_3D keeps TensorFlow's order */
    {"tflite:depthwise", "1HW(CM)", 0, RUN},
    {"tflite:deconv", "OHWI", 0, RUN},
    {"tflite:dense", "OI", 0, RUN},

    /* CMSIS-NN has no convolution in three dimensions. */
    {"cmsis:conv", "OHWI", 0, DOCUMENTED},
    {"cmsis:conv1d", "OWI", 0, DOCUMENTED},
    {"cmsis:depthwise", "1HW(CM)", 0, DOCUMENTED},
    {"cmsis:deconv", "OHWI", 0, DOCUMENTED},
    {"cmsis:dense", "OI", 0, DOCUMENTED},

    {"flax:conv", "HWIO", 0, RUN},
    {"flax:conv1d", "WIO", 0, RUN},
    {"flax:conv3d", "DHWIO", 0, RUN},
    {"flax:depthwise", "HW1(CM)", 0, RUN},
    {"flax:deconv", "-H-WIO", 0, RUN}, /* with transpose_kernel=False, the default */
    {"flax:dense", "IO", 0, RUN},

    {"mlx:conv", "OHWI", 0, RUN},
    {"mlx:conv1d", "OWI", 0, RUN},
    {"mlx:conv3d", "ODHWI", 0, RUN},
    {"mlx:depthwise", "(CM)HW1", 0, RUN},
    {"mlx:deconv", "OHWI", 0, RUN},
    {"mlx:deconv_grouped", "(GO)HWI", 0, RUN},
    {"mlx:dense", "OI", 0, RUN},

    {"xnnpack:conv", "OHWI", 0, RUN},
    {"xnnpack:depthwise", "1HW(CM)", 0, RUN}, /* with XNN_FLAG_DEPTHWISE_CONVOLUTION */
    {"xnnpack:deconv", "OHWI", 0, RUN},
    {"xnnpack:deconv_grouped", "(GO)HWI", 0, RUN},
    {"xnnpack:dense", "OI", 0, RUN},

    {"onednn:nChw8c", "NCHW8c", 0, RUN},
    {"onednn:nChw16c", "NCHW16c", 0, RUN},
    {"onednn:nCdhw16c", "NCDHW16c", 0, RUN},
    {"onednn:OIhw8i8o", "OIHW8i8o", 0, RUN},
    {"onednn:OIhw16i16o", "OIHW16i16o", 0, RUN},
    {"onednn:OIhw8i16o2i", "OIHW8i16o2i", 0, RUN},
    {"onednn:OIhw4i16o4i", "OIHW4i16o4i", 0, RUN},
    {"onednn:Ohwi16o", "OHWI16o", 0, RUN},
    /* These two have the axes of the other depthwise filters, where a group is a channel. */
    {"onednn:Goihw8g", "CM1HW8c", 0, RUN},
    {"onednn:Goihw16g", "CM1HW16c", 0, RUN},

    {"cudnn:NCHW", "NCHW", 0, DOCUMENTED},
    {"cudnn:NHWC", "NHWC", 0, DOCUMENTED},
    {"cudnn:INT8x4", "NCHW4c", 0, DOCUMENTED}, /* NCHW_VECT_C, with each of its two types */
    {"cudnn:INT8x32", "NCHW32c", 0, DOCUMENTED},
    {"cudnn:KCRS", "OIHW", 0, DOCUMENTED},
    {"cudnn:KRSC", "OHWI", 0, DOCUMENTED},

    {"tensorrt:CHW2", "NCHW2c", 0, DOCUMENTED},
    {"tensorrt:CHW4", "NCHW4c", 0, DOCUMENTED},
    {"tensorrt:CHW16", "NCHW16c", 0, DOCUMENTED},
    {"tensorrt:CHW32", "NCHW32c", 0, DOCUMENTED},
    {"tensorrt:HWC8", "NHW(C8c)", 0, DOCUMENTED},
    {"tensorrt:HWC16", "NHW(C16c)", 0, DOCUMENTED},
    {"tensorrt:DLA_LINEAR", "NCH(W?w)", 64, DOCUMENTED},

    {"mnn:NC4HW4", "NCHW4c", 0, DOCUMENTED},
    {"mnn:C4NHW4", "CNHW4c", 0, RUN},

    /* MNN 3 calls all three NC4HW4. Its CPU sessions pack 8 on AVX2, and 16 on AVX-512. */
    {"mnn3:NC4HW4", "CNHW4c", 0, RUN},
    {"mnn3:NC8HW8", "CNHW8c", 0, RUN},
    {"mnn3:NC16HW16", "CNHW16c", 0, DOCUMENTED},

    {"ascend:NC1HWC0", "NCHW?c", 32, DOCUMENTED},
    {"ascend:FRACTAL_Z", "(IHW)O16o?i", 32, DOCUMENTED},
    /* Huawei's host tools keep C0 = 16 for every type wider than a byte. */
    {"ascend:NC1HWC0_16", "NCHW16c", 0, DOCUMENTED},
    {"ascend:FRACTAL_Z_16", "(IHW)O16o16i", 0, DOCUMENTED},

    {"rk3588:NC1HWC2", "NCHW?c", 16, DOCUMENTED},
    {"rk356x:NC1HWC2", "NCHW?c", 8, DOCUMENTED}, /* RK3566 and RK3568 */
    {"rk3562:NC1HWC2", "NCHW?c", 16, DOCUMENTED},

    {"ethos-u:NHCWB16", "NHCW16c", 0, RUN},

    /* Matrices: K counts the inputs, and N the outputs. */
    {"amx:int8", "NK16k64n4k", 0, RUN},
    {"amx:bf16", "NK16k64n2k", 0, RUN},
    {"gptq:qweight", "K(N8k)", 0, RUN},
    {"awq:qweight", "K(N 2n@1 4n@2)", 0, RUN},
    {"marlin:qweight", "K(N 8n@1 4k@2 4n@16 2k@1 2n@8 2k@8)", 0, RUN},
    /* What goes with those weights, where G counts the groups of inputs. */
    {"awq:qzeros", "G(N 2n@1 4n@2)", 0, RUN},
    {"marlin:qzeros", "G(N 8n@1 2n@8 4n@16)", 0, RUN},
    {"marlin:scales", "G(N 8n@1 8n@8)", 0, RUN},
    {"marlin:channel_scales", "G(N 4n@2 4n@8 2n@1)", 0, RUN},
    {"marlin:bias", "(N 4n@2 4n@8 2n@1)", 0, RUN},
    {"nvfp4:scales", "RC 32r@1 4r@32 4c", 0, RUN},
    {"mxfp4:scales", "RC 32r@1 4r@32 4c", 0, RUN},

    {"ncnn:mat", "C(HW%?)", 16, RUN},

#if !defined(AXM_SMALL)
    /* K-major tiles in a GPU's shared memory. The swizzles are those of 16-bit elements. */
    {"wgmma:sw32", "KM?k^1,3,3", 32, RUN},
    {"wgmma:sw64", "KM?k^2,3,3", 64, RUN},
    {"wgmma:sw128", "KM?k^3,3,3", 128, RUN},
    {"wgmma:sw32.b", "KN?k^1,3,3", 32, RUN},
    {"wgmma:sw64.b", "KN?k^2,3,3", 64, RUN},
    {"wgmma:sw128.b", "KN?k^3,3,3", 128, RUN},
#endif
};

const axm_preset *axm_preset_at(size_t position) {
    return position < AXM_COUNT_OF(presets) ? &presets[position] : NULL;
}
