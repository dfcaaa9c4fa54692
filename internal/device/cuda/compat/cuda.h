// gorgonia.org/cu calls five functions with their CUDA 12 signatures, which
// CUDA 13's header no longer declares. The driver still exports them.
// This folder goes first on the include path.
#pragma once
#include_next <cuda.h>

#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate12
#define cuMemAdvise cuMemAdvise12
#define cuMemPrefetchAsync cuMemPrefetchAsync12
#define cuGraphAddDependencies cuGraphAddDependencies12
#define cuGraphGetEdges cuGraphGetEdges12

CUresult cuCtxCreate12(CUcontext*, unsigned int, CUdevice) __asm__("cuCtxCreate_v2");
CUresult cuMemAdvise12(CUdeviceptr, size_t, CUmem_advise, CUdevice) __asm__("cuMemAdvise");
CUresult cuMemPrefetchAsync12(CUdeviceptr, size_t, CUdevice, CUstream) __asm__("cuMemPrefetchAsync");
CUresult cuGraphAddDependencies12(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t) __asm__("cuGraphAddDependencies");
CUresult cuGraphGetEdges12(CUgraph, CUgraphNode*, CUgraphNode*, size_t*) __asm__("cuGraphGetEdges");
#endif
