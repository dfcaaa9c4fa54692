//go:build !linux

package cpu

func newBlock(n int) *block { return heapBlock(n) }
