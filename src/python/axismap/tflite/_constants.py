"""Makes a constant from another, with its scales."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._file import listed
from ._subgraph import Subgraph

_PER_CHANNEL = "scale", "zeroPoint", "min", "max"


def derive(graph: Subgraph, source: int, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> int:
    """`pick` moves or selects elements. It must leave the channels along one dimension.

    Weights that a DEQUANTIZE widens are picked as stored, so they still count as constant.
    """
    stored = graph.stored(source)
    elements = graph.elements(stored)
    picked = pick(elements)
    result = graph.add_tensor(stored, picked.shape, picked)
    if graph.is_per_axis(stored):
        table = graph.tensors[result].quantization = copy.copy(graph.tensors[stored].quantization)
        axis = table.quantizedDimension if elements.ndim > 1 else 0
        counts = {len(listed(getattr(table, field))) for field in _PER_CHANNEL} - {0, 1}
        if not 0 <= axis < elements.ndim or counts != {elements.shape[axis]}:
            raise ValueError(f'the scales of "{graph.name(stored)}" do not fit its shape')
        # Picking each element's channel number shows where the channels are now, and their order.
        numbers: NDArray[Any] = np.indices(elements.shape, np.int32, sparse=True)[axis]
        channels = pick(np.broadcast_to(numbers, elements.shape))
        lines = [np.moveaxis(channels, d, -1)[(0,) * (picked.ndim - 1)] for d in range(picked.ndim)]
        (table.quantizedDimension,) = (d for d, line in enumerate(lines) if np.ptp(line))
        for field in _PER_CHANNEL:
            if len(values := listed(getattr(table, field))) > 1:
                setattr(table, field, [values[i] for i in lines[table.quantizedDimension]])
    if stored == source:
        return result
    return graph.add_copy(graph.producers[source], [result], picked.shape)
