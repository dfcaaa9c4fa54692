package cpu

import (
	"slices"
	"sync"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// pass calls visit for each tile of the given rows. visit may read the given
// matrices, which are consumed or, if they are to be read again, borrowed.
func (d *Device) pass(rows int, consume bool, matrices []*matrix, visit func(t *thread, first int)) {
	d.walks++
	for _, m := range matrices {
		m.plan(consume)
	}
	d.eachTile(rows, visit)
	d.walks++
	for _, m := range matrices {
		m.tidy()
	}
	if consume {
		for _, m := range matrices {
			m.Release()
		}
	}
}

// materialised returns m with all its values in memory.
func (d *Device) materialised(source device.Matrix) *matrix {
	m := source.(*matrix)
	if m.sparse == nil {
		m.store()
	}
	if len(m.ops) > 0 {
		d.pass(m.rows, false, []*matrix{m}, func(t *thread, first int) { m.storedTile(t, first) })
	}
	return m
}

// visited reports whether the current walk has been at m, and notes that it has now.
func (m *matrix) visited() bool {
	seen := m.walk == m.device.walks
	m.walk = m.device.walks
	return seen
}

// plan gives memory to the matrices behind m that would otherwise be computed
// twice at a cost. once says that m's reader asks for each tile only once.
func (m *matrix) plan(once bool) {
	m.shared = m.visited()
	if m.shared || len(m.ops) == 0 {
		return
	}
	once = once && m.references == 1
	if !once && !m.cheap {
		m.store()
	}
	if m.stored && m.applied == nil {
		m.applied = make([]int32, (m.rows+tileRows-1)/tileRows)
	}
	for _, o := range m.ops {
		for _, input := range o.tiled() {
			input.plan(once || m.stored)
		}
	}
}

// tidy drops the ops behind m that every tile has been through.
func (m *matrix) tidy() {
	if m.visited() {
		return
	}
	for _, o := range m.ops {
		for _, input := range o.tiled() {
			input.tidy()
		}
	}
	behind := func(applied int32) bool { return int(applied) < len(m.ops) }
	if m.stored && !slices.ContainsFunc(m.applied, behind) {
		m.complete()
	}
}

// eachTile deals runs of tiles to the threads in a fixed order, so that sums
// are repeatable. Runs are long, because neighbouring rows share sources.
func (d *Device) eachTile(rows int, visit func(t *thread, first int)) {
	const longestRun, runsPerThread = 32, 4
	tiles := (rows + tileRows - 1) / tileRows
	run := min(max(tiles/(runsPerThread*len(d.threads)), 1), longestRun) * tileRows
	d.eachThread(min(tiles, len(d.threads)), func(t *thread, threads int) {
		for start := t.index * run; start < rows; start += threads * run {
			for first := start; first < min(start+run, rows); first += tileRows {
				scratch.Visit()
				visit(t, first)
				t.moveOn()
			}
		}
	})
}

func (d *Device) eachThread(threads int, work func(t *thread, threads int)) {
	var others sync.WaitGroup
	for _, t := range d.threads[1:max(threads, 1)] {
		others.Go(func() { work(t, threads) })
	}
	work(d.threads[0], max(threads, 1))
	others.Wait()
}

// partials is a sum to which each thread adds in a row of its own.
type partials struct{ *matrix }

func (d *Device) newPartials(size int) partials {
	p := partials{d.storedMatrix(len(d.threads), (size+15)&^15)}
	clear(p.data)
	return p
}

func (p partials) of(t *thread) []float32 { return p.whole().Row(t.index) }

// total sets dst to the sum, and releases the partials.
func (p partials) total(dst []float32) {
	copy(dst, p.data)
	for row := 1; row < p.rows; row++ {
		p.device.kernels.Add(dst, dst, p.whole().Row(row))
	}
	p.Release()
}
