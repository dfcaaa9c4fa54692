package partition

import (
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// piece is what Join learns of a part at the first reading: the rows that a view keeps, in their new order.
type piece struct {
	nodes, labels []int32
	targets       dataset.Targets
	splits        []dataset.Split
	features      dataset.Features // only the shape of dense ones
	degrees       []int32          // each row's kept edges
	weighted      bool

	// places gives each of the part's own rows its place among the kept ones, or leftOut.
	places []int32
	// byStage counts all of the part's own nodes.
	byStage [dataset.Predicting + 1]int
}

func newPiece(part *Part, view *View) *piece {
	p := &piece{places: make([]int32, len(part.Nodes)), weighted: part.Adjacency.Weights != nil}
	kept := make([]bool, len(part.Nodes)+len(part.Halo))
	rows := make([]int32, 0, len(part.Nodes))
	for row := range part.Nodes {
		stage := view.stageOf(part.Splits, part.Stages, row)
		p.byStage[stage]++
		kept[row], p.places[row] = stage <= view.Stage, leftOut
		if kept[row] {
			p.places[row] = int32(len(rows))
			rows = append(rows, int32(row))
		}
	}
	for row := range part.Halo {
		kept[len(part.Nodes)+row] = view.keepsHalo(part, row)
	}

	sample, degrees := p.survey(&part.Adjacency, rows, kept)
	order := coarsen.Order(sample)
	rows, p.degrees = graph.Pick(rows, order), graph.Pick(degrees, order)
	for place, row := range rows {
		p.places[row] = int32(place)
	}
	p.nodes, p.labels, p.splits = graph.Pick(part.Nodes, rows), graph.Pick(part.Labels, rows), graph.Pick(part.Splits, rows)
	p.targets, p.features = part.Targets.Select(rows), dataset.Features{Rows: len(rows), Cols: part.Features.Cols}
	if part.Features.Sparse() {
		p.features = part.Features.Select(rows)
	}
	return p
}

// OrderingEdges is how many of a row's edges within its part, at most, decide its place. More would cost time and change little.
const OrderingEdges = 16

// survey counts the kept edges of some rows, and returns an even sample of those among the rows, by their places.
func (p *piece) survey(edges *dataset.Adjacency, rows []int32, kept []bool) (sample *coarsen.Graph, degrees []int32) {
	sample = &coarsen.Graph{
		Offsets: make([]int32, 1, len(rows)+1), Neighbours: make([]int32, 0, min(len(edges.Sources), OrderingEdges*len(rows))),
	}
	degrees = make([]int32, len(rows))
	var inside []int32
	for place, row := range rows {
		inside = inside[:0]
		for _, source := range edges.SourcesOf(int(row)) {
			if !kept[source] {
				continue
			}
			degrees[place]++
			if int(source) < len(p.places) {
				inside = append(inside, source)
			}
		}
		count := min(len(inside), OrderingEdges)
		for i := range count {
			sample.Neighbours = append(sample.Neighbours, p.places[inside[int64(i)*int64(len(inside))/int64(count)]])
		}
		sample.Offsets = append(sample.Offsets, int32(len(sample.Neighbours)))
	}
	return sample, degrees
}

// stageOf returns the first stage that sees the node at row of a part's lists.
func (v *View) stageOf(splits []dataset.Split, stages []dataset.Stage, row int) dataset.Stage {
	switch {
	case v.Inductive && splits[row] == dataset.Test:
		return dataset.Predicting
	case stages == nil:
		return dataset.Training
	}
	return stages[row]
}

func (v *View) keeps(splits []dataset.Split, stages []dataset.Stage, row int) bool {
	return v.stageOf(splits, stages, row) <= v.Stage
}

func (v *View) keepsHalo(part *Part, row int) bool {
	return !v.DropCut && v.keeps(part.HaloSplits, part.HaloStages, row)
}
