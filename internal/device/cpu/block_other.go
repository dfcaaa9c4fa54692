//go:build !linux

package cpu

func newBlock(n, _ int) *block { return heapBlock(n) }
