// Every kernel, as one module.
#include "threads.cuh"

#include "keyed.cuh"
#include "pending.cuh"

#include "columns.cuh"
#include "edges.cuh"
#include "rows.cuh"

#include "attention.cuh"
#include "lists.cuh"
#include "norm.cuh"

#include "objectives.cuh"
#include "sample.cuh"
#include "search.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper.cuh"
#include "product.cuh"
#endif
