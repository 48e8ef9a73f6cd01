"""Tensor layouts by named axes.

>>> import axismap, numpy
>>> axismap.convert(numpy.zeros((1, 3, 4, 5)), "NCHW", "NHWC").shape
(1, 4, 5, 3)
"""

from . import _core, graph, remap
from ._access import Access, PatternAccess
from ._checkpoint import TensorChange, convert_checkpoint
from ._codec import DEPTHWISE, FEATURE, FILTER, MATRIX, Axis, Decoder, Domain, Encoder
from ._compare import Detection, Difference, Fit, Mismatch, detect, diff
from ._emit import Step
from ._layout import Indexer, Layout, Preset, presets
from ._notes import AxismapWarning
from ._plan import Plan, PlanSide, convert
from ._rearrange import rearrange
from ._tensor_array import TensorArray
from ._tensor_type import TensorType

__version__ = _core.version

__all__ = [
    "DEPTHWISE",
    "FEATURE",
    "FILTER",
    "MATRIX",
    "Access",
    "Axis",
    "AxismapWarning",
    "Decoder",
    "Detection",
    "Difference",
    "Domain",
    "Encoder",
    "Fit",
    "Indexer",
    "Layout",
    "Mismatch",
    "PatternAccess",
    "Plan",
    "PlanSide",
    "Preset",
    "Step",
    "TensorArray",
    "TensorChange",
    "TensorType",
    "convert",
    "convert_checkpoint",
    "detect",
    "diff",
    "graph",
    "presets",
    "rearrange",
    "remap",
]

# Pickles and messages name the public module, which stays when the files behind it move.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
del _name
