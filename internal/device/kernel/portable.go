package kernel

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/keyed"
)

// expFloor bounds exponents from below, so that products of small
// probabilities do not turn denormal, which is slow.
const expFloor = -50

// portable returns the kernels in plain Go. They define what the assembly computes.
func portable() *Set {
	const lanes, width = 4, 64
	return &Set{
		Name: "Go", lanes: lanes, gemmWidth: width, nearWidth: width, farWidth: math.MaxInt32 / 2,
		gemm: gemmGo(lanes), pack: packGo(lanes), transpose: transposeGo, compress: compressGo,
		markNonzeros: markNonzerosGo, compact: compactGo, expand: expandGo,
		productNear: near(productGo), productFar: productGo, dotsNear: near(dotsGo), dotsFar: dotsGo,
		add: addGo, maximum: maximumGo, divide: divideGo,
		maxima: maximaGo, countMatches: matchesGo, payMatches: matchesGo,
		adam: adamGo, affine: affineGo, combine: combineGo, combineRows: combineRowsGo,
		columnSums: columnSumsGo, rowSums: rowSumsGo, softmax: softmaxGo,
		coefficients: coefficientsGo, scoreGradients: scoreGradientsGo,
		activations: [...]activationKernel{
			Identity: activationGo(func(x, _ float32) float32 { return x }),
			ReLU:     activationGo(func(x, _ float32) float32 { return max(x, 0) }),
			ReLUGrad: activationGo(func(x, grad float32) float32 {
				if x > 0 {
					return grad
				}
				return 0
			}),
			ELU:     activationGo(func(x, _ float32) float32 { return max(x, 0) + (exp(x) - 1) }),
			ELUGrad: activationGo(func(x, grad float32) float32 { return grad * exp(x) }),
		},
	}
}

// exp is e^min(x, 0).
func exp(x float32) float32 {
	if x >= 0 {
		return 1
	}
	return float32(math.Exp(float64(max(x, expFloor))))
}

func addScaled(dst []float32, factor float32, src []float32) {
	for j, value := range src[:len(dst)] {
		dst[j] += factor * value
	}
}

func gemmGo(lanes int) func(c []float32, cStride int, a []float32, aRow, aStep int, panel []float32, rows, depth, cols, accumulate int) {
	return func(c []float32, cStride int, a []float32, aRow, aStep int, panel []float32, rows, depth, cols, accumulate int) {
		stride := roundUp(cols, lanes)
		for i := range rows {
			row := c[i*cStride:][:cols]
			if accumulate == 0 {
				clear(row)
			}
			for k := range depth {
				addScaled(row, a[i*aRow+k*aStep], panel[k*stride:])
			}
		}
	}
}

func packGo(lanes int) func(panel, src []float32, stride, rows, cols int) {
	return func(panel, src []float32, stride, rows, cols int) {
		padded := roundUp(cols, lanes)
		for i := range rows {
			row := panel[i*padded:][:padded]
			clear(row[copy(row, src[i*stride:][:cols]):])
		}
	}
}

func transposeGo(dst []float32, dstStride int, src []float32, srcStride, blocks int) {
	for i := range 8 {
		for j, value := range src[i*srcStride:][:8*blocks] {
			dst[j*dstStride+i] = value
		}
	}
}

func compressGo(offsets, indices []int32, values, src []float32, stride, rows, cols int) {
	count := int32(0)
	offsets[0] = 0
	for i := range rows {
		for j, value := range src[i*stride:][:cols] {
			if value != 0 {
				indices[count], values[count] = int32(j), value
				count++
			}
		}
		offsets[i+1] = count
	}
}

// near makes a kernel read every source from own.
func near(far sparseKernel) sparseKernel {
	return func(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, _ []float32, _, stride, cols, accumulate int) {
		far(dense, denseStride, rows, offsets, indices, values, own, nil, math.MaxInt32, stride, cols, accumulate)
	}
}

func source(own, halo []float32, index, split, stride int) []float32 {
	if index < split {
		return own[index*stride:]
	}
	return halo[(index-split)*stride:]
}

func productGo(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int) {
	for i := range rows {
		row := dense[i*denseStride:][:cols]
		if accumulate == 0 {
			clear(row)
		}
		for e := offsets[i]; e < offsets[i+1]; e++ {
			addScaled(row, values[e], source(own, halo, int(indices[e]), split, stride))
		}
	}
}

func dotsGo(dense []float32, denseStride, rows int, offsets, indices []int32, values, own, halo []float32, split, stride, cols, accumulate int) {
	for i := range rows {
		row := dense[i*denseStride:][:cols]
		for e := offsets[i]; e < offsets[i+1]; e++ {
			var dot float32
			if accumulate != 0 {
				dot = values[e]
			}
			for j, value := range source(own, halo, int(indices[e]), split, stride)[:cols] {
				dot += row[j] * value
			}
			values[e] = dot
		}
	}
}

func maximaGo(dense []float32, denseStride, rows int, offsets, indices []int32, _, own, halo []float32, split, stride, cols, _ int) {
	for i := range rows {
		row := dense[i*denseStride:][:cols]
		clear(row)
		for _, index := range indices[offsets[i]:offsets[i+1]] {
			maximumGo(row, row, source(own, halo, int(index), split, stride), 1, cols)
		}
	}
}

// matchesGo counts, unless the sources have a payload, which is laid out as own is.
func matchesGo(dense []float32, denseStride, rows int, offsets, indices []int32, payload, own, halo []float32, split, stride, cols, _ int) {
	wanted := make([]float32, cols)
	for i := range rows {
		row := dense[i*denseStride:][:cols]
		copy(wanted, row)
		clear(row)
		for _, index := range indices[offsets[i]:offsets[i+1]] {
			values := source(own, halo, int(index), split, stride)
			for j, value := range wanted {
				if values[j] == value && payload == nil {
					row[j]++
				} else if values[j] == value {
					row[j] += payload[int(index)*stride+j]
				}
			}
		}
	}
}

func addGo(dst, x, y []float32, rows, cols int) {
	for i := range rows * cols {
		dst[i] = x[i] + y[i]
	}
}

func maximumGo(dst, x, y []float32, rows, cols int) {
	for i := range rows * cols {
		dst[i] = max(x[i], y[i])
	}
}

func divideGo(dst, x, y []float32, rows, cols int) {
	for i := range rows * cols {
		dst[i] = x[i] / max(y[i], 1)
	}
}

func adamGo(w, grad, mean, square, c []float32, rows, cols int) {
	decay, beta1, rest1, beta2, rest2, stride, guard, coarse, floor := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8]
	for i := range rows * cols {
		g := grad[i] + coarse + decay*w[i] - coarse
		mean[i] = beta1*mean[i] + coarse + rest1*g - coarse
		square[i] = beta2*square[i] + floor + rest2*g*g
		w[i] -= stride * (mean[i] / (float32(math.Sqrt(float64(square[i]))) + guard))
	}
}

func affineGo(dst, x, a, c []float32, rows, cols int) {
	for i := 0; i < rows*cols; i += cols {
		for j := range cols {
			dst[i+j] = x[i+j]*a[j] + c[j]
		}
	}
}

func combineGo(dst, x, y, a, b, c []float32, rows, cols int) {
	for i := 0; i < rows*cols; i += cols {
		for j := range cols {
			dst[i+j] = x[i+j]*a[j] + (y[i+j]*b[j] + c[j])
		}
	}
}

func combineRowsGo(dst, x, y, a, b, c []float32, rows, cols int) {
	for i := range rows {
		for j := i * cols; j < (i+1)*cols; j++ {
			dst[j] = x[j]*a[i] + (y[j]*b[i] + c[i])
		}
	}
}

func columnSumsGo(sums, dots []float64, x, y []float32, rows, cols int) {
	for i := 0; i < rows*cols; i += cols {
		for j := range cols {
			sums[j] += float64(x[i+j])
			dots[j] += float64(x[i+j]) * float64(y[i+j])
		}
	}
}

func rowSumsGo(sums, dots []float64, x, y []float32, rows, cols int) {
	for i := range rows {
		sums[i], dots[i] = 0, 0
		for j := i * cols; j < (i+1)*cols; j++ {
			sums[i] += float64(x[j])
			dots[i] += float64(x[j]) * float64(y[j])
		}
	}
}

func activationGo(f func(x, grad float32) float32) activationKernel {
	return func(dst, x, grad []float32, rows, cols int, rowBits []uint32, threshold int, scale float32) {
		for i := range rows {
			for j := range cols {
				value := f(x[i*cols+j], grad[i*cols+j])
				if threshold != 0 {
					value *= scale
					if int(keyed.At(rowBits[i], int32(j))>>1) < threshold {
						value = 0
					}
				}
				dst[i*cols+j] = value
			}
		}
	}
}

func softmaxGo(values []float32, offsets []int32, segments int) {
	for i := range segments {
		segment := values[offsets[i]:offsets[i+1]]
		if len(segment) == 0 {
			continue
		}
		peak, total := slices.Max(segment), float32(0)
		for j, value := range segment {
			segment[j] = exp(value - peak)
			total += segment[j]
		}
		for j := range segment {
			segment[j] /= total
		}
	}
}
