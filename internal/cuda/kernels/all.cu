// Every kernel, as one module.
#include "threads.cuh"

#include "keyed.cuh"

#include "columns.cuh"
#include "edges.cuh"
#include "rows.cuh"

#include "attention.cuh"
