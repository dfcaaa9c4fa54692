package cpu

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20

// newBlock maps large blocks itself, on huge pages: gathering rows from small
// pages misses the address cache at nearly every edge.
func newBlock(n int) *block {
	if 4*n < hugePage/2 {
		return heapBlock(n)
	}
	mapping, err := unix.Mmap(-1, 0, 4*n+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Sprintf("out of memory: the system refused %d MiB more: %v", n>>18, err))
	}
	aligned := mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:][:4*n]
	_ = unix.Madvise(aligned, unix.MADV_HUGEPAGE) // a kernel without huge pages is only slower
	return &block{
		values: unsafe.Slice((*float32)(unsafe.Pointer(&aligned[0])), n),
		unmap:  func() { _ = unix.Munmap(mapping) },
	}
}
