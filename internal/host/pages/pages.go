// Package pages allocates large slices on huge pages where the system has them,
// which saves most page faults and most misses of the address cache.
package pages

import "unsafe"

// Huge is the size of a huge page.
const Huge = 2 << 20

// Make is make([]T, n) for a slice that will be filled.
func Make[T any](n int) []T {
	values := make([]T, n)
	if memory := Bytes(values); len(memory) >= 4*Huge {
		Advise(memory)
	}
	return values
}

// Aligned returns memory, which is at least Huge bytes, from its first boundary between huge pages on.
func Aligned(memory []byte) []byte { return memory[-uintptr(unsafe.Pointer(&memory[0]))%Huge:] }

// Bytes returns the memory of values, without a copy.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
