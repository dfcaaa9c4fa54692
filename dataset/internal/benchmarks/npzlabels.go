package benchmarks

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// readLabels reads a class for each node, as whole numbers, as text or as one-hot rows; or a number, or multi-hot tags.
func readLabels(ctx context.Context, g *loading.Graph, a *npy.Array, o *loading.Options) error {
	kind, given := o.GivenLabelType()
	if o.LabelsOptional { // such a task has a use only for classes
		kind, given = graph.ClassLabel, true
	}
	rows, cols, err := a.Matrix()
	switch {
	case err != nil || cols == 0 || rows != len(g.Labels):
		return a.WrongShape("[%d], one class for each node", len(g.Labels))
	case kind == graph.NumberLabel && (cols > 1 || a.Text()):
		return a.WrongShape("[%d], one number for each node", rows)
	case kind == graph.TagLabels && cols == 1:
		return a.WrongShape("[%d, tags], with a 1 for each tag of a node", rows)
	case cols > 1:
		return readHot(ctx, g, a, kind, given, o)
	case a.Text():
		names, err := a.Strings()
		if err != nil {
			return err
		}
		return g.SetClasses(a.Name, names)
	}
	numbers := make([]float64, a.Len)
	if err := a.Float64s(numbers); err != nil {
		return err
	}
	isFraction := func(number float64) bool { return number != math.Trunc(number) && !math.IsNaN(number) }
	if kind == graph.ClassLabel && (given || !slices.ContainsFunc(numbers, isFraction)) {
		return setNumberedClasses(g, a.Name, numbers)
	}
	if node := slices.IndexFunc(numbers, func(number float64) bool { return math.Abs(number) > math.MaxFloat32 }); node >= 0 {
		return fault.Inputf("%s: node %d has the label %v; save a finite number, or NaN if it is not known", a.Name, node, numbers[node])
	}
	o.Notef("%s: the label is a number", a.Name)
	g.SetNumbers("y", numbers)
	return nil
}

// readOnes reads a matrix of 0 and 1, whose rows may have several ones only if so allowed. It says whether any has.
func readOnes(ctx context.Context, a *npy.Array, allowed bool) (matrix graph.Features, several bool, _ error) {
	matrix, err := arrays.ReadDense(ctx, a)
	if err != nil {
		return matrix, false, err
	}
	matrix = matrix.ToSparse()
	for node := range matrix.Rows {
		_, values := matrix.Row(node)
		several = several || len(values) > 1
		if several && !allowed || slices.ContainsFunc(values, func(value float32) bool { return value != 1 }) {
			return matrix, several, fault.Inputf("%s has shape %v but is not one-hot: row %d holds %v; "+
				"save one class for each node, or 0 or 1 for each tag", a.Name, a.Shape, node, values[:min(len(values), 4)])
		}
	}
	return matrix, several, nil
}

// readOneHot returns the column of each row's 1, and NaN for a row of zeros.
func readOneHot(ctx context.Context, a *npy.Array) ([]float64, error) {
	matrix, _, err := readOnes(ctx, a, false)
	if err != nil {
		return nil, err
	}
	return hotColumns(matrix), nil
}

func hotColumns(matrix graph.Features) []float64 {
	numbers := slices.Repeat([]float64{math.NaN()}, matrix.Rows)
	for node := range numbers {
		if columns, _ := matrix.Row(node); len(columns) > 0 {
			numbers[node] = float64(columns[0])
		}
	}
	return numbers
}

// readHot reads classes or tags. Unless kind is given, a row with several ones shows that they are tags.
func readHot(ctx context.Context, g *loading.Graph, a *npy.Array, kind graph.LabelType, given bool, o *loading.Options) error {
	matrix, several, err := readOnes(ctx, a, kind == graph.TagLabels || !given)
	if err != nil {
		return err
	}
	if kind != graph.TagLabels && !several {
		return setNumberedClasses(g, a.Name, hotColumns(matrix))
	}
	o.Notef("%s: the labels are tags, named by their columns from 0", a.Name)
	return g.SetTags(a.Name, matrix.Rows, func(node int) (names []string, known bool) {
		columns, _ := matrix.Row(node)
		for _, column := range columns {
			names = append(names, strconv.Itoa(int(column)))
		}
		return names, true
	})
}
