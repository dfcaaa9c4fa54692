package process

import (
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbageRoom is how much garbage may gather between collections. Messages
	// leave a little at every step, which at Go's usual pace would in time
	// double a worker's memory.
	garbageRoom = 8 << 20
	// While preparing, the heap grows fast and most of it is soon garbage.
	preparePercent = 25
)

// collector paces the garbage collector by the size of the live heap.
type collector struct{ percent int }

func (c *collector) set(percent int) {
	if percent != c.percent {
		c.percent = percent
		debug.SetGCPercent(percent)
	}
}

func heapBytes(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// reset follows the end of a generation, and gives its memory back if it was much.
func (c *collector) reset() {
	c.set(preparePercent)
	if heapBytes("/memory/classes/heap/objects:bytes")+heapBytes("/memory/classes/heap/free:bytes") > 2*garbageRoom {
		debug.FreeOSMemory()
	}
}

// pace follows every request. It keeps to powers of two, since each change
// stops the program for a moment.
func (c *collector) pace() {
	live, percent := heapBytes("/gc/heap/live:bytes"), 256
	for percent > 2 && live*uint64(percent)/100 > 2*garbageRoom {
		percent /= 2
	}
	c.set(percent)
}
