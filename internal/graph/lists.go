package graph

// Pick returns the values at rows. An absent column stays absent.
func Pick[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// Span returns the numbers from first up to end.
func Span(first, end int) []int32 {
	numbers := make([]int32, end-first)
	for i := range numbers {
		numbers[i] = int32(first + i)
	}
	return numbers
}

// Sum adds up values in their order.
func Sum[T int | float64](values []T) (sum T) {
	for _, value := range values {
		sum += value
	}
	return sum
}
