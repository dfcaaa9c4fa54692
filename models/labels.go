package models

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/program"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/internal/task"
)

// ReadsLabels reports whether the model was trained with --label-input. Its answers then depend on the
// labels of a graph's training nodes, but no node's on its own label.
func (m *Model) ReadsLabels() bool { return m.Spec.Labels > 0 }

// labelEncoder returns nil if the model's task takes no labels as input.
func (m *Model) labelEncoder() task.LabelEncoder {
	return m.work().LabelEncoder(m.Spec.Classes, m.calibration().Amount.AmountScale)
}

// adoptLabels readies the labels of a graph that was read for the model.
func (m *Model) adoptLabels(data *dataset.Graph, options dataset.Options) error {
	if !m.ReadsLabels() {
		return nil
	}
	if data.AdoptClasses(m.Classes, options) > 0 {
		return nil
	}
	where := "labels"
	if m.Encoding != nil && m.Encoding.LabelColumn != "" {
		where = "column " + m.Encoding.LabelColumn
	}
	return fault.Inputf("the model reads the labels of training nodes (--label-input), and %s has none; "+
		"give the data its %s, or use the run's student.safetensors, which needs none", cmp.Or(options.Nodes, data.Name), where)
}

// checkGraph refuses one whose features or labels are not of the model's kind.
func (m *Model) checkGraph(data *dataset.Graph) error {
	if m.ReadsLabels() && (!slices.Equal(data.Classes, m.Classes) || len(data.Splits) != data.Nodes() || data.Targets.Type() != m.LabelType) {
		return fault.Inputf("the model reads the labels of training nodes, so the graph needs Splits, and Labels under the model's Classes")
	}
	if err := data.Adjacency.CheckSigned("one pass of a model"); err != nil {
		return fault.Inputf("%w; predict it part by part", err)
	}
	if !data.Schema.Equal(m.Spec.Schema) {
		return fault.Inputf("the graph's types of node and relations are not the model's; give it the kind of data that it was trained on")
	}
	return m.checkWidth(data.Features.Cols)
}

// knownOf returns what the model may read of the labels of some nodes, or for nil of all. A new node has the number after the last.
func (m *Model) knownOf(data *dataset.Graph, nodes []int32) task.Rows {
	if !m.ReadsLabels() {
		return task.Rows{}
	}
	if nodes == nil {
		nodes = graph.Span(0, data.Examples())
	}
	held := slices.Clone(nodes)
	added := slices.Index(held, int32(data.Nodes()))
	if added >= 0 && data.Nodes() == 0 {
		return task.Rows{Nodes: held, Labels: []int32{dataset.Unlabelled}, Splits: []dataset.Split{dataset.NoSplit}}
	}
	if added >= 0 {
		held[added] = 0 // any node stands in, since it is taken out of the split
	}
	known := task.Rows{
		Nodes: held, Labels: graph.Pick(data.Labels, held), Targets: data.Targets.Select(held), Splits: graph.Pick(data.Splits, held),
	}
	if data.Global != nil {
		known.Nodes = graph.Pick(data.Global, held)
	}
	if added >= 0 {
		known.Splits[added] = dataset.NoSplit
	}
	return known
}

// withLabels joins the logits of the first known rows from the passes that answer for them, as a run's workers do.
func (m *Model) withLabels(
	backend device.Backend, known task.Rows, targets int, forward func(program.Labels) ([]float32, error),
) ([]float32, error) {
	table, joined := task.NewLabelTable(m.labelEncoder(), known), task.Table{Width: m.Spec.Classes}
	joined.Values = scratch.Array[float32](targets * joined.Width)
	held := table.On(backend)
	for index, showing := range task.AnswerPasses() {
		due := slices.DeleteFunc(graph.Span(0, targets), func(row int32) bool { return known.AnswerPass(row) != index })
		if len(due) == 0 {
			continue
		}
		logits, err := forward(func(rows []int32) device.Matrix { return table.Shown(backend, held, showing, rows) })
		if err != nil {
			return nil, err
		}
		for _, row := range due {
			scratch.Visit()
			copy(joined.Row(row), logits[int(row)*joined.Width:])
		}
		scratch.Free(logits)
	}
	return joined.Values, nil
}
