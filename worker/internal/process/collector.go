package process

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Messages leave a little garbage at every step, which at Go's usual pace would in time double a worker's memory.
	// It may gather for garbageTime between collections, within bounds. Only short steps then get much room.
	garbageTime               = 200 * time.Millisecond
	leastGarbage, mostGarbage = 2 << 20, 16 << 20
	// While preparing, the heap grows fast and most of it is soon garbage.
	preparePercent = 25
)

// collector paces the garbage collector by the size of the live heap, and by how fast garbage comes.
type collector struct {
	percent   int
	since     time.Time // the generation's start
	allocated uint64    // before that
}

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
	if heapBytes("/memory/classes/heap/objects:bytes")+heapBytes("/memory/classes/heap/free:bytes") > mostGarbage/2 {
		debug.FreeOSMemory()
	}
	c.since, c.allocated = time.Now(), heapBytes("/gc/heap/allocs:bytes")
}

// pace follows every request. It keeps to powers of two, since each change
// stops the program for a moment.
func (c *collector) pace() {
	rate := float64(heapBytes("/gc/heap/allocs:bytes")-c.allocated) / float64(time.Since(c.since)+1)
	room := uint64(min(max(rate*float64(garbageTime), leastGarbage), mostGarbage))
	live, percent := heapBytes("/gc/heap/live:bytes"), 256
	for percent > 2 && live*uint64(percent)/100 > room {
		percent /= 2
	}
	c.set(percent)
}
