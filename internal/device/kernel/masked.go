package kernel

import "math/bits"

// A mask has a bit for each value of a row, the first in the lowest bit of its first byte.
const maskBits = 8

// maskedKernel moves between a row and those of its values that mask names, and returns how many they are.
type maskedKernel = func(values []float32, mask []uint8, row []float32) int

// MarkNonzeros sets mask to the places where row is not zero.
func (s *Set) MarkNonzeros(mask []uint8, row []float32) {
	whole := len(row) / maskBits
	if whole > 0 {
		s.markNonzeros(mask[:whole], row[:whole*maskBits])
	}
	markNonzerosGo(mask[whole:], row[whole*maskBits:])
}

// Compact lists in values those of row that mask names, and returns how many they are. values needs Slack past them.
func (s *Set) Compact(values []float32, mask []uint8, row []float32) int {
	return byMask(s.compact, compactGo, values, mask, row)
}

// Expand is Compact's reverse, and adds the values to row.
func (s *Set) Expand(values []float32, mask []uint8, row []float32) int {
	return byMask(s.expand, expandGo, values, mask, row)
}

// byMask runs kernel on the mask's whole bytes, and its twin on a ragged end.
func byMask(kernel, twin maskedKernel, values []float32, mask []uint8, row []float32) (count int) {
	whole := len(row) / maskBits
	if whole > 0 {
		count = kernel(values, mask[:whole], row[:whole*maskBits])
	}
	return count + twin(values[count:], mask[whole:], row[whole*maskBits:])
}

func markNonzerosGo(mask []uint8, row []float32) {
	clear(mask[:(len(row)+maskBits-1)/maskBits])
	for j, value := range row {
		mask[j/maskBits] |= uint8(flag(value != 0)) << (j % maskBits)
	}
}

func compactGo(values []float32, mask []uint8, row []float32) (count int) {
	for j, value := range row {
		values[count] = value
		count += int(mask[j/maskBits] >> (j % maskBits) & 1)
	}
	return count
}

func expandGo(values []float32, mask []uint8, row []float32) (count int) {
	for first := 0; first < len(row); first += maskBits {
		for set := mask[first/maskBits]; set != 0; set &= set - 1 {
			row[first+bits.TrailingZeros8(set)] += values[count]
			count++
		}
	}
	return count
}
