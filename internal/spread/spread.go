// Package spread runs a loop on all of a process's cores.
package spread

import (
	"runtime"
	"sync"
)

// Over cuts the numbers below count into stretches, one for each core, and returns
// when work has done them all. least is the shortest that pays for a goroutine.
func Over(count, least int, work func(first, end int)) {
	shares := int64(max(1, min(runtime.GOMAXPROCS(0), count/least)))
	start := func(share int64) int { return int(share * int64(count) / shares) }
	var others sync.WaitGroup
	for share := range shares - 1 {
		others.Go(func() { work(start(share+1), start(share+2)) })
	}
	work(0, start(1))
	others.Wait()
}
