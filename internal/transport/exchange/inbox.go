package exchange

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const cacheLine = 64

// inbox is where one worker's rows arrive, as seen by it or by a peer.
type inbox interface {
	counters() *counters
	// floats returns a stretch of the inbox, which grows to hold it. Stretches
	// returned before it grew are no longer valid.
	floats(offset, size int) ([]float32, error)
	close(free bool) error
}

// counters order the use of an inbox. A sender writes round n once released
// has reached n, and then raises arrived.
type counters struct {
	arrived  counter
	released counter
}

// counter only rises, and can be awaited from any process that maps it.
type counter struct {
	value    atomic.Uint32
	sleepers atomic.Int32
	_        [cacheLine - 8]byte
}

const (
	futexWait = 0
	futexWake = 1
	// Waking a sleeping core costs more than a small round, so a waiter with a
	// core to itself first spins for this long. It must not yield meanwhile: on
	// a busy host that gives away a whole time slice.
	spinTime = 200 * time.Microsecond
	// A sleeper looks at its context this often.
	nap = 20 * time.Millisecond
)

func (c *counter) raise() {
	c.value.Add(1)
	if c.sleepers.Load() > 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&c.value)), futexWake, 1<<31-1)
	}
}

// await returns once the counter has reached target, modulo 2³².
func (c *counter) await(ctx context.Context, target uint32, spin bool) error {
	var began time.Time
	for {
		seen := c.value.Load()
		switch {
		case int32(seen-target) >= 0:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case began.IsZero():
			began = time.Now()
		case !spin || time.Since(began) > spinTime:
			runtime.Gosched() // with one core, the network's goroutines run now or not at all
			c.sleep(seen)
		}
	}
}

// sleep returns at once if the counter is no longer at seen.
func (c *counter) sleep(seen uint32) {
	timeout := unix.NsecToTimespec(int64(nap))
	c.sleepers.Add(1)
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&c.value)), futexWait, uintptr(seen), uintptr(unsafe.Pointer(&timeout)), 0, 0)
	c.sleepers.Add(-1)
}

// privateInbox serves a worker that shares memory with no peer.
type privateInbox struct {
	header counters
	rows   []float32
}

func (p *privateInbox) counters() *counters { return &p.header }

func (p *privateInbox) floats(offset, size int) ([]float32, error) {
	end := offset + size
	if len(p.rows) < end {
		p.rows = alignedFloats(end)
	}
	return p.rows[offset:end:end], nil
}

func (p *privateInbox) close(bool) error { return nil }

func alignedFloats(size int) []float32 {
	floats := make([]float32, size+cacheLine/4)
	skip := int(-uintptr(unsafe.Pointer(&floats[0]))%cacheLine) / 4
	return floats[skip : skip+size]
}
