package spread

import (
	"context"
	"runtime"
	"sync/atomic"
)

// Each deals the numbers below count to the cores as they come free, for work of uneven size. Every core calls
// begin once, so the function that it returns may keep memory of its own. Each stops early if ctx ends.
func Each(ctx context.Context, count int, begin func() func(index int)) {
	var dealt atomic.Int64
	Over(min(count, runtime.GOMAXPROCS(0)), 1, func(int, int) {
		work := begin()
		for index := int(dealt.Add(1)) - 1; index < count && ctx.Err() == nil; index = int(dealt.Add(1)) - 1 {
			work(index)
		}
	})
}
