package models

import "math"

// scaleSuffix follows a matrix's name in the name of its scales.
const scaleSuffix = "_scale"

// quantise rounds each row of a matrix to whole multiples of its own scale,
// which is its largest size over 127.
func quantise(values []float32, rows int) (levels []byte, scales []float32) {
	levels, scales = make([]byte, len(values)), make([]float32, rows)
	cols := len(values) / rows
	for row := range scales {
		var largest float64
		for _, value := range values[row*cols:][:cols] {
			largest = max(largest, math.Abs(float64(value)))
		}
		scales[row] = float32(largest / math.MaxInt8)
		for i := row * cols; i < (row+1)*cols && largest > 0; i++ {
			levels[i] = byte(int8(math.Round(float64(values[i]) / largest * math.MaxInt8)))
		}
	}
	return levels, scales
}

func dequantise(levels []byte, scales []float32) []float32 {
	values, cols := make([]float32, len(levels)), len(levels)/len(scales)
	for row, scale := range scales {
		for i := row * cols; i < (row+1)*cols; i++ {
			values[i] = float32(int8(levels[i])) * scale
		}
	}
	return values
}
