//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

// accelerated follows GODEBUG, so cpu.avx512f=off or cpu.avx2=off turns a set off.
func accelerated() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		return []*Set{&avx512, &avx2}
	}
	return []*Set{&avx2}
}

var avx2 = Set{
	Name: "AVX2", lanes: 8, gemmWidth: 16, nearWidth: 64, farWidth: 64,
	gemm: gemmAVX2, pack: packAVX2, transpose: transposeAVX2, compress: compressAVX2,
	markNonzeros: markNonzerosAVX2, compact: compactAVX2, expand: expandAVX2,
	productNear: sparseProductNearAVX2, productFar: sparseProductFarAVX2, dotsNear: edgeDotsNearAVX2, dotsFar: edgeDotsFarAVX2,
	add: addAVX2, maximum: maximumAVX2, divide: divideAVX2,
	maxima: maximaFarAVX2, countMatches: countMatchesFarAVX2, payMatches: payMatchesFarAVX2,
	adam: adamAVX2, affine: affineAVX2, combine: combineAVX2, combineRows: combineRowsAVX2,
	columnSums: columnSumsAVX2, rowSums: rowSumsAVX2, softmax: softmaxAVX2,
	coefficients: coefficientsAVX2, scoreGradients: scoreGradientsAVX2,
	activations: [...]activationKernel{identityAVX2, reluAVX2, reluGradAVX2, eluAVX2, eluGradAVX2},
}

var avx512 = Set{
	Name: "AVX-512", lanes: 16, gemmWidth: 64, nearWidth: 64, farWidth: 256,
	gemm: gemmAVX512, pack: packAVX512, transpose: transposeAVX2, compress: compressAVX512,
	markNonzeros: markNonzerosAVX2, compact: compactAVX2, expand: expandAVX2,
	productNear: sparseProductNearAVX512, productFar: sparseProductFarAVX512, dotsNear: edgeDotsNearAVX512, dotsFar: edgeDotsFarAVX512,
	add: addAVX512, maximum: maximumAVX512, divide: divideAVX512,
	maxima: maximaFarAVX512, countMatches: countMatchesFarAVX512, payMatches: payMatchesFarAVX512,
	adam: adamAVX512, affine: affineAVX512, combine: combineAVX512, combineRows: combineRowsAVX512,
	columnSums: columnSumsAVX512, rowSums: rowSumsAVX512, softmax: softmaxAVX512,
	coefficients: coefficientsAVX2, scoreGradients: scoreGradientsAVX2,
	activations: [...]activationKernel{identityAVX512, reluAVX512, reluGradAVX512, eluAVX512, eluGradAVX512},
}
