package cpu

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// newBlock maps large blocks itself, on huge pages: gathering rows from small
// pages misses the address cache at nearly every edge. Of its n floats,
// so many are used for now; a huge page that they would hardly fill stays small.
func newBlock(n, used int) *block {
	if 4*n < pages.Huge/2 {
		return heapBlock(n)
	}
	mapping, err := unix.Mmap(-1, 0, 4*n+pages.Huge, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Sprintf("out of memory: the system refused %d MiB more: %v", n>>18, err))
	}
	aligned := pages.Aligned(mapping)
	const slack = pages.Huge / 4
	if huge := min(4*used+slack, len(aligned)); huge >= pages.Huge {
		pages.Advise(aligned[:huge])
	}
	return &block{
		values: unsafe.Slice((*float32)(unsafe.Pointer(&aligned[0])), n),
		unmap:  func() { _ = unix.Munmap(mapping) },
	}
}
