package devicetest

import (
	"math"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// table is the naive twin's matrix. Its methods are the operations as the
// back-end interface words them.
type table struct {
	rows, cols int
	values     []float64
}

func fill(rows, cols int, value func(i, j int) float64) table {
	t := table{rows, cols, make([]float64, 0, rows*cols)}
	for i := range rows {
		for j := range cols {
			t.values = append(t.values, value(i, j))
		}
	}
	return t
}

func scalar(value float64) table { return table{1, 1, []float64{value}} }

func narrowed(values []float64) []float32 {
	floats := make([]float32, len(values))
	for i, value := range values {
		floats[i] = float32(value)
	}
	return floats
}

func (t table) at(i, j int) float64 { return t.values[i*t.cols+j] }
func (t table) row(i int) []float64 { return t.values[i*t.cols:][:t.cols] }
func (t table) floats() []float32   { return narrowed(t.values) }
func (t table) clone() table        { return table{t.rows, t.cols, slices.Clone(t.values)} }

func (t table) features() graph.Features {
	return graph.Features{Rows: t.rows, Cols: t.cols, Values: t.floats()}
}

func (t table) rowRange(first, end int) table {
	return table{end - first, t.cols, t.values[first*t.cols : end*t.cols]}
}

func (t table) selected(rows []int32) table {
	return fill(len(rows), t.cols, func(i, j int) float64 { return t.at(int(rows[i]), j) })
}

func (t table) above(halo table) table {
	return table{t.rows + halo.rows, t.cols, slices.Concat(t.values, halo.values)}
}

func (t table) transposed() table {
	return fill(t.cols, t.rows, func(i, j int) float64 { return t.at(j, i) })
}

func dot(x, y []float64) (sum float64) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

func (t table) times(w table) table {
	columns := w.transposed()
	return fill(t.rows, w.cols, func(i, j int) float64 { return dot(t.row(i), columns.row(j)) })
}

func (t table) plus(y table) table {
	return fill(t.rows, t.cols, func(i, j int) float64 {
		if i >= y.rows {
			return t.at(i, j)
		}
		return t.at(i, j) + y.at(i, j)
	})
}

func (t table) scaled(by table) table {
	return fill(t.rows, t.cols, func(i, j int) float64 { return t.at(i, j) * by.values[j] })
}

func (t table) shifted(by table) table {
	return fill(t.rows, t.cols, func(i, j int) float64 { return t.at(i, j) + by.values[j] })
}

func moments(values []float64) (mean, variance float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	for _, value := range values {
		variance += (value - mean) * (value - mean) / float64(len(values))
	}
	return mean, variance
}

func (t table) standardised(epsilon float64) table {
	out := t.clone()
	for i := range t.rows {
		mean, variance := moments(t.row(i))
		for j, value := range t.row(i) {
			out.row(i)[j] = (value - mean) / math.Sqrt(variance+epsilon)
		}
	}
	return out
}

// survival is dropout's factor on the value of a node and a column.
func survival(probability float64, key keyed.Key, node, column int32) float64 {
	if keyed.At(key.Of(node), column)>>1 < keyed.Threshold(probability) {
		return 0
	}
	return 1 / (1 - probability)
}

func (t table) activated(f device.Function, d device.Dropout) table {
	return fill(t.rows, t.cols, func(i, j int) float64 {
		value := t.at(i, j)
		switch {
		case f == device.ReLU:
			value = max(value, 0)
		case f == device.ELU && value < 0:
			value = math.Expm1(value)
		}
		return value * survival(d.Probability, d.Key, d.Nodes[i], int32(j))
	})
}

func (t table) aggregated(e device.Edges) table {
	return fill(len(e.Offsets)-1, t.cols, func(i, j int) (sum float64) {
		for edge := e.Offsets[i]; edge < e.Offsets[i+1]; edge++ {
			sum += float64(e.Weights[edge]) * t.at(int(e.Sources[edge]), j)
		}
		return sum
	})
}

func (t table) pooled(e device.Edges) table {
	return fill(len(e.Offsets)-1, t.cols, func(i, j int) (peak float64) {
		for _, source := range e.SourcesOf(i) {
			peak = max(peak, t.at(int(source), j))
		}
		return peak
	})
}

func logSumExp(values []float64) float64 {
	peak, sum := math.Inf(-1), 0.0
	for _, value := range values {
		peak = max(peak, value)
	}
	for _, value := range values {
		sum += math.Exp(value - peak)
	}
	return peak + math.Log(sum)
}

func (t table) attended(e device.Edges, heads int, source, target table, d device.Dropout) table {
	out, width := fill(len(e.Offsets)-1, t.cols, func(_, _ int) float64 { return 0 }), t.cols/heads
	for h := range heads {
		head := func(of table, row int) []float64 { return of.row(row)[h*width:][:width] }
		for i := range out.rows {
			var scores []float64
			for _, j := range e.SourcesOf(i) {
				score := dot(head(source, 0), head(t, int(j))) + dot(head(target, 0), head(t, i))
				scores = append(scores, max(score, device.AttentionSlope*score))
			}
			total := logSumExp(scores)
			for edge, j := range e.SourcesOf(i) {
				alpha := math.Exp(scores[edge]-total) * survival(d.Probability, d.Key.With(h), e.Nodes[i], e.Nodes[j])
				for column, value := range head(t, int(j)) {
					head(out, i)[column] += alpha * value
				}
			}
		}
	}
	return out
}

// losses returns each row's term. teacher holds the values of targets.Teacher.
func (t table) losses(targets device.Targets, teacher table) table {
	return fill(t.rows, 1, func(i, _ int) (sum float64) {
		if weight := float64(targets.LabelWeights[i]); weight != 0 {
			sum = weight * (logSumExp(t.row(i)) - t.at(i, int(targets.Labels[i])))
		}
		if targets.Teacher == nil {
			return sum
		}
		soft := fill(1, t.cols, func(_, j int) float64 { return t.at(i, j) / float64(targets.Temperature) }).values
		total := logSumExp(soft)
		for j, value := range soft {
			sum += float64(targets.TeacherWeights[i]) * teacher.at(i, j) * (total - value)
		}
		return sum
	})
}
