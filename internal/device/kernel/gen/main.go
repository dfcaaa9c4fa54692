// Command gen writes the amd64 kernels, once for AVX2 and once for AVX-512.
// What each one computes is stated by its Go twin in package kernel.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("!noasm")
	declareTables()
	for _, set := range []isa{avx2, avx512} {
		set.gemm()
		set.pack()
		set.compress()
		for _, far := range []bool{false, true} {
			set.sparseProduct(far)
			set.edgeDots(far)
		}
		set.maxima()
		set.matches("countMatches", false)
		set.matches("payMatches", true)
		set.elementwise()
		set.adam()
		set.sums()
		set.activations()
		set.softmax()
	}
	transpose()
	masked()
	coefficients()
	scoreGradients()
	build.Generate()
}
