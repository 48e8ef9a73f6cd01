/* All of axismap but CUDA. */
#ifndef AXISMAP_AXISMAP_H
#define AXISMAP_AXISMAP_H

/* In axismap::core, which needs the C library alone. */
#include <axismap/access.h>
#include <axismap/base.h>
#include <axismap/codec.h>
#include <axismap/depthwise.h>
#include <axismap/domain.h>
#include <axismap/dtype.h>
#include <axismap/emit.h>
#include <axismap/expression.h>
#include <axismap/feature.h>
#include <axismap/filter.h>
#include <axismap/graph.h>
#include <axismap/indexer.h>
#include <axismap/indexer32.h>
#include <axismap/isa.h>
#include <axismap/layout.h>
#include <axismap/matrix.h>
#include <axismap/permutation.h>
#include <axismap/plan.h>
#include <axismap/preset.h>
#include <axismap/remap.h>
#include <axismap/shape.h>
#include <axismap/steps.h>
#include <axismap/tensor.h>
#include <axismap/view.h>

/* In axismap::axismap only. */
#include <axismap/c_data.h>
#include <axismap/checkpoint.h>
#include <axismap/column.h>
#include <axismap/compare.h>
#include <axismap/dlpack.h>
#include <axismap/ipc.h>
#include <axismap/owner.h>
#include <axismap/tensor_array.h>
#include <axismap/tensor_type.h>
#include <axismap/thread_pool.h>

#endif
