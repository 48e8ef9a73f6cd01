"""Layers, defined in NumPy over named axes. Inputs and outputs have their channels first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

STRIDE = 2  # of a transposed convolution
GROUPS = 2
MULTIPLIER = 2


class Layer(NamedTuple):
    kind: str  # of preset
    input_shape: tuple[int, ...]
    extents: dict[str, int]  # of the weights, in the order that `compute` takes them
    compute: Callable


def convolve(x, w):
    windows = sliding_window_view(x, w.shape[2:], axis=range(2, x.ndim))
    space, window = "xyz"[: x.ndim - 2], "dhw"[: x.ndim - 2]
    return np.einsum(f"ni{space}{window},oi{window}->no{space}", windows, w)


def in_groups(compute, x, weights):
    parts = zip(np.split(x, len(weights), axis=1), weights, strict=True)
    return np.concatenate([compute(*part) for part in parts], axis=1)


def deconvolve(x, w):
    """Each input pixel adds its own multiple of the filter to the output."""
    batch, _, rows, columns = x.shape
    outputs, _, height, width = w.shape
    y = np.zeros((batch, outputs, (rows - 1) * STRIDE + height, (columns - 1) * STRIDE + width))
    for row, column in np.ndindex(rows, columns):
        patch = y[:, :, row * STRIDE :, column * STRIDE :][:, :, :height, :width]
        patch += np.einsum("ni,oihw->nohw", x[:, :, row, column], w)
    return y


LAYERS = {
    "conv": Layer("conv", (2, 5, 8, 9), {"O": 7, "I": 5, "H": 2, "W": 3}, convolve),
    "conv_grouped": Layer(
        "conv",
        (2, 5 * GROUPS, 8, 9),
        {"O": 7 * GROUPS, "I": 5, "H": 2, "W": 3},
        lambda x, w: in_groups(convolve, x, np.split(w, GROUPS)),
    ),
    "conv1d": Layer("conv1d", (2, 5, 9), {"O": 7, "I": 5, "W": 3}, convolve),
    "conv3d": Layer("conv3d", (2, 5, 6, 8, 9), {"O": 7, "I": 5, "D": 4, "H": 2, "W": 3}, convolve),
    "depthwise": Layer(
        "depthwise",
        (2, 7, 8, 9),
        {"C": 7, "M": MULTIPLIER, "H": 3, "W": 5},
        lambda x, w: in_groups(convolve, x, w[:, :, None]),
    ),
    "deconv": Layer("deconv", (2, 7, 4, 6), {"O": 11, "I": 7, "H": 3, "W": 5}, deconvolve),
    "deconv_grouped": Layer(
        "deconv_grouped",
        (2, 7 * GROUPS, 4, 6),
        {"G": GROUPS, "O": 11, "I": 7, "H": 3, "W": 5},
        lambda x, w: in_groups(deconvolve, x, w),
    ),
    "dense": Layer("dense", (2, 5), {"O": 7, "I": 5}, lambda x, w: x @ w.T),
    "flatten_dense": Layer(
        "dense",
        (2, 5, 2, 3),
        {"O": 7, "C": 5, "H": 2, "W": 3},
        lambda x, w: np.einsum("nchw,ochw->no", x, w),
    ),
}
