// Package cuda is the back end for NVIDIA GPUs: the kernels in kernels/, and
// cuBLAS for the dense products that they do not take. It needs the build tag
// kerfcuda; see docs/gpu.md.
//
// Operations queue their work on one stream and return. The host waits only
// when it needs a result, so memory can be reused as soon as its last use is
// queued. A failure makes all later operations do nothing until Check reports it.
package cuda
