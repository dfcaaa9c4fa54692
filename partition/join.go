package partition

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/scratch"
)

// leftOut is the number of a node that a view does not keep.
const leftOut = -1

// Join makes one graph of what view keeps of one or more parts. The result shares no memory with them, and may have no rows.
//
// It reads each part twice, and never holds them all: first to find an order of its rows that
// keeps neighbours close in the cache, and then to put its edges and features straight in their places.
func Join(sources []Source, view View) (*Local, error) {
	j := &joint{view: &view, sources: sources, byPart: make([][]*piece, len(sources))}
	if err := j.eachPart(j.survey); err != nil {
		return nil, err
	}
	if err := j.layOut(); err != nil {
		return nil, err
	}
	if err := j.eachPart(j.fill); err != nil {
		return nil, err
	}
	j.orderHalo()
	return &j.Local, nil
}

// joint is a Local in the making. Its rows are those of the pieces, one piece after another: type by type, and in each part by part.
type joint struct {
	Local
	view     *View
	sources  []Source
	byPart   [][]*piece // and then by type
	pieces   []*piece
	firsts   []int32            // the first row of each piece, and the end of the last
	features []dataset.Features // by type

	// known lists the rows' nodes and then the halo's, as the parts name them. mutex guards it and HaloOwners.
	known *graph.Index
	mutex sync.Mutex
}

func (j *joint) eachPart(visit func(index int) error) error {
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	if scratch.Followed().Least > 0 {
		readers.SetLimit(1)
	}
	for index := range j.sources {
		readers.Go(func() error { return visit(index) })
	}
	return readers.Wait()
}

func (j *joint) survey(index int) error {
	part, err := j.sources[index].read(j.view, nil)
	if err != nil {
		return err
	}
	defer part.free()
	j.byPart[index] = newPieces(part, j.view)
	return nil
}

// ofPieces returns a list with an entry per row, given each piece's.
func ofPieces[T any](pieces []*piece, list func(*piece) []T) []T {
	rows := 0
	for _, p := range pieces {
		rows += len(p.nodes)
	}
	joined := make([]T, 0, rows)
	for _, p := range pieces {
		joined = append(joined, list(p)...)
	}
	return joined
}

// layOut joins all that the pieces hold, and makes room for the edges and for dense features.
func (j *joint) layOut() error {
	for nodeType, first := range j.byPart[0] {
		for _, pieces := range j.byPart {
			if len(pieces) != len(j.byPart[0]) || !pieces[nodeType].isLike(first) {
				return fault.Inputf("the parts are not of one graph; make them anew with `coordinator partition`")
			}
			j.pieces = append(j.pieces, pieces[nodeType])
		}
	}
	j.Nodes = ofPieces(j.pieces, func(p *piece) []int32 { return p.nodes })
	j.Labels = ofPieces(j.pieces, func(p *piece) []int32 { return p.labels })
	j.Splits = ofPieces(j.pieces, func(p *piece) []dataset.Split { return p.splits })
	j.known = graph.NewIndex(slices.Clip(j.Nodes))

	first, rows := j.pieces[0], len(j.Nodes)
	offsets, edges := make([]int32, 1, rows+1), int64(0)
	for _, p := range j.pieces {
		j.firsts = append(j.firsts, int32(len(offsets)-1))
		for _, degree := range p.degrees {
			edges += int64(degree)
			offsets = append(offsets, int32(edges))
		}
		for stage, count := range p.byStage {
			j.ByStage[stage] += count
		}
	}
	j.firsts = append(j.firsts, int32(rows))
	if edges > math.MaxInt32 {
		return fault.Inputf("a worker's %d edges are more than its limit of %d; use more workers", edges, math.MaxInt32)
	}
	j.Adjacency = dataset.Adjacency{Offsets: offsets, Sources: scratch.Array[int32](int(edges))}
	if first.weighted {
		j.Adjacency.Weights = scratch.Beside[float32](j.Adjacency.Sources, int(edges))
	}

	if first.related {
		j.Adjacency.Relations = scratch.Beside[uint16](j.Adjacency.Sources, int(edges))
	}

	for nodeType := range j.byPart[0] {
		j.features = append(j.features, j.joinFeatures(nodeType))
	}
	j.Features, j.OtherFeatures = j.features[0], j.features[1:]
	j.Targets = graph.GatherTargets(first.targets.Type(), j.Features.Rows, func(row int) (*dataset.Targets, int32) {
		p, place := j.origin(row)
		return &p.targets, int32(place)
	})
	for _, p := range j.pieces {
		*p = piece{places: p.places, firstRow: p.firstRow}
	}
	return nil
}

// rowsOf returns the first row of a part's piece of one type, and the end.
func (j *joint) rowsOf(index, nodeType int) (first, end int32) {
	at := nodeType*len(j.sources) + index
	return j.firsts[at], j.firsts[at+1]
}

// joinFeatures returns a type's sparse features, or room for its dense ones.
func (j *joint) joinFeatures(nodeType int) dataset.Features {
	first, _ := j.rowsOf(0, nodeType)
	_, end := j.rowsOf(len(j.sources)-1, nodeType)
	like, rows := &j.byPart[0][nodeType].features, int(end-first)
	if !like.Sparse() {
		return dataset.Features{Rows: rows, Cols: like.Cols, Values: scratch.Array[float32](rows * like.Cols)}
	}
	return graph.Gather(like, rows, func(row int) (*dataset.Features, int) {
		p, place := j.origin(int(first) + row)
		return &p.features, place
	})
}

// denseValues returns those of a part's piece of one type, or nil if they are sparse.
func (j *joint) denseValues(index, nodeType int) []float32 {
	f := &j.features[nodeType]
	if f.Sparse() {
		return nil
	}
	start, _ := j.rowsOf(0, nodeType)
	first, end := j.rowsOf(index, nodeType)
	return f.Values[int(first-start)*f.Cols : int(end-start)*f.Cols]
}

// origin returns the piece that a row comes from, and its place there.
func (j *joint) origin(row int) (*piece, int) {
	next, _ := slices.BinarySearch(j.firsts, int32(row)+1)
	return j.pieces[next-1], row - int(j.firsts[next-1])
}

// fill puts a part's edges and dense features in their places. If those are
// in files, it reads the part once for each stretch of rows that fits a window.
func (j *joint) fill(index int) error {
	first, end := j.rowsOf(index, 0)
	var part *Part
	for low, high := range scratch.Windows(j.denseValues(index, 0), int(end-first), 1) {
		part.free()
		var err error
		if part, err = j.sources[index].read(j.view, j.placing(index, int32(low), int32(high))); err != nil {
			return err
		}
	}
	defer part.free()
	numbers := j.numberSources(part, index)
	for nodeType, p := range j.byPart[index] {
		first, end := j.rowsOf(index, nodeType)
		for low, high := range scratch.Bands(j.Adjacency.Offsets[first:end+1], j.Adjacency.Sources, j.Adjacency.EdgeBytes()) {
			overRows(len(p.places), j.Adjacency.Sources, func(firstRow, endRow int) {
				for row := firstRow; row < endRow; row++ {
					if place := p.places[row]; place >= low && place < high {
						scratch.Pace(row)
						j.copyEdges(int(first+place), &part.Adjacency, p.firstRow+row, numbers)
					}
				}
			})
		}
	}
	return nil
}

// placing copies those of a part's rows of the first type whose places lie from low up to high.
// The rows of other types go with the first such stretch.
func (j *joint) placing(index int, low, high int32) takeRows {
	return func(nodeType, from int, rows []float32) {
		places, cols, values, high := j.byPart[index][nodeType].places, j.features[nodeType].Cols, j.denseValues(index, nodeType), high
		if nodeType > 0 {
			if low > 0 {
				return
			}
			high = math.MaxInt32
		}
		scratch.Visit()
		for row := 0; row*cols < len(rows); row++ {
			if place := places[from+row]; place >= low && place < high {
				copy(values[int(place)*cols:], rows[row*cols:][:cols])
			}
		}
	}
}

// copyEdges gives a joined row the kept edges of a part's row.
func (j *joint) copyEdges(joined int, own *dataset.Adjacency, row int, numbers []int32) {
	at := j.Adjacency.Offsets[joined]
	for edge := own.Offsets[row]; edge < own.Offsets[row+1]; edge++ {
		if number := numbers[own.Sources[edge]]; number != leftOut {
			j.Adjacency.Sources[at] = number
			if own.Weights != nil {
				j.Adjacency.Weights[at] = own.Weights[edge]
			}
			if own.Relations != nil {
				j.Adjacency.Relations[at] = own.Relations[edge]
			}
			at++
		}
	}
}

// numberSources returns the place among the known nodes of each of a part's sources, or leftOut.
func (j *joint) numberSources(part *Part, index int) []int32 {
	numbers := slices.Repeat([]int32{leftOut}, len(part.Nodes)+len(part.Halo))
	for nodeType, p := range j.byPart[index] {
		first, _ := j.rowsOf(index, nodeType)
		for row, place := range p.places {
			if place != leftOut {
				numbers[p.firstRow+row] = first + place
			}
		}
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for row, node := range part.Halo {
		if !j.view.keepsHalo(part, row) {
			continue
		}
		number := j.known.Find(node)
		if number < 0 {
			number = j.known.Add(node)
			j.HaloOwners = append(j.HaloOwners, j.view.Owners[part.HaloParts[row]])
		}
		numbers[len(part.Nodes)+row] = number
	}
	return numbers
}

// orderHalo keeps the halo nodes that some row reads, by owner and then by first use.
func (j *joint) orderHalo() {
	rows := int32(len(j.Nodes))
	halo := j.known.Nodes[rows:]
	j.known, j.pieces, j.byPart, j.sources, j.features = nil, nil, nil, nil, nil
	if len(halo) == 0 {
		return
	}
	groups, used := make([][]int32, slices.Max(j.HaloOwners)+1), make([]bool, len(halo))
	for edge, source := range j.Adjacency.Sources {
		scratch.PaceValues(edge)
		if member := source - rows; member >= 0 && !used[member] {
			used[member] = true
			groups[j.HaloOwners[member]] = append(groups[j.HaloOwners[member]], member)
		}
	}
	order, numbers := slices.Concat(groups...), make([]int32, len(halo))
	for place, member := range order {
		numbers[member] = rows + int32(place)
	}
	for edge, source := range j.Adjacency.Sources {
		scratch.PaceValues(edge)
		if source >= rows {
			j.Adjacency.Sources[edge] = numbers[source-rows]
		}
	}
	j.Halo, j.HaloOwners = graph.Pick(halo, order), graph.Pick(j.HaloOwners, order)
}
