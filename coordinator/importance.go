package coordinator

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/models"
	"github.com/kerf-gnn/kerf/partition"
)

// mostExplainedBytes bounds the graph that the coordinator reads back to find what matters.
const mostExplainedBytes = 512 << 20

// describeInputs lists the columns that the models read and, with the baselines, how much each matters to the last model.
func (r *run) describeInputs(ctx context.Context, s *runfolder.Summary, last *model) error {
	for _, origin := range r.parts.Encoding.Origins(r.parts.Graph.Features) {
		input := runfolder.Input{Name: origin.Name}
		if origin.Column != nil {
			input.Kind = string(origin.Column.Kind)
		}
		if !slices.ContainsFunc(s.Graph.Inputs, func(listed runfolder.Input) bool { return listed.Name == input.Name }) {
			s.Graph.Inputs = append(s.Graph.Inputs, input)
		}
	}
	if r.parts.Encoding != nil {
		s.Graph.Unused = r.parts.Encoding.Unused
	}
	if !r.config.Baselines || !r.config.Traits().Supervised || r.config.Mode == config.Isolated || !r.fitsToExplain() {
		return nil
	}
	found, err := r.explainOverall(ctx, last)
	add := func(kind string, causes []models.Cause) {
		for _, cause := range causes {
			s.Importance = append(s.Importance, runfolder.Importance{Kind: kind, Name: cause.Name, Effect: cause.Effect})
		}
	}
	add("column", found.Columns)
	add("relation", found.Relations)
	return err
}

func (r *run) fitsToExplain() bool {
	const bytesPerEntry, copies = 4, 2 // the graph's, and a neighbourhood's
	entries := graph.Sum(r.parts.Graph.Counts.Values)
	for _, part := range r.parts.Parts {
		entries += part.FeatureValues + part.Edges
	}
	bytes := int64(entries) * bytesPerEntry * copies
	const shareOfBudget = 8 // the workers still hold theirs
	return bytes <= mostExplainedBytes && bytes <= cmp.Or(r.config.MemoryBudget, math.MaxInt64)/shareOfBudget
}

// explainOverall asks about validation examples, on the graph that they may see.
func (r *run) explainOverall(ctx context.Context, m *model) (found models.Explanation, err error) {
	trained, err := models.Load(r.folder.Model(m.role))
	if err != nil {
		return found, err
	}
	local, err := partition.Join(r.parts.Sources(), partition.View{
		Stage: dataset.Validating, Inductive: r.config.Inductive, DropCut: r.config.Mode != config.Exact,
		Owners: make([]int32, len(r.parts.Parts)),
	})
	if err != nil {
		return found, err
	}
	data := local.Graph(trained.Classes, trained.Spec.Schema)
	explainer, err := trained.Explainer(data)
	if err != nil {
		return found, err
	}
	rows := slices.DeleteFunc(graph.Span(0, data.Examples()), func(row int32) bool { return data.Splits[row] != dataset.Validation })
	draw := func(row int32) uint32 { return keyed.Key(r.config.Seed).Of(data.Global[row]) } // the same at any k
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(draw(a), draw(b)) })
	return explainer.Overall(ctx, rows)
}
