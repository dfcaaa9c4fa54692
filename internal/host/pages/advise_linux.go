package pages

import "golang.org/x/sys/unix"

// Advise asks for huge pages wherever a whole one fits in memory, which is at least Huge bytes.
func Advise(memory []byte) {
	aligned := Aligned(memory)
	_ = unix.Madvise(aligned[:len(aligned)/Huge*Huge], unix.MADV_HUGEPAGE) // a kernel without them is only slower
}
