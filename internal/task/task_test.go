package task

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// alone is the Peers of a job's only worker.
type alone struct{ Peers }

func (alone) AllNodes() ([]int32, error) { return nil, nil }

func TestPairsPastTheOffsetsAreRefused(t *testing.T) {
	defer func(most int64) { mostPairs = most }(mostPairs)
	shard := Shard{Edges: graph.Adjacency{Sources: make([]int32, 4)}, Peers: alone{}}
	mostPairs = 8
	_, err := Of(Link).Objective(Spec{}, shard)
	require.NoError(t, err)
	mostPairs = 7
	_, err = Of(Link).Objective(Spec{}, shard)
	require.ErrorContains(t, err, "4 edges and as many negative samples")
}

func TestAThresholdMayChooseTheLessLikelyClass(t *testing.T) {
	decoder := Of(Node).Decoder(2, Calibration{Temperature: 2, Threshold: 0.2, Positive: 1})
	odds := func(against float64) float32 { return float32(2 * math.Log(against)) }
	require.InDeltaSlice(t, []float32{1, 0.25, 0.25, 0, 0.9, 0.1}, decoder.Decode([]float32{odds(3), 0, odds(9), 0}), 1e-6)
}

func TestTheWorkersSumsGiveTheScoresOfTheAnswers(t *testing.T) {
	backend := cpu.New(1)
	defer backend.Reset()
	rapid.Check(t, func(t *rapid.T) {
		const nodes = 24
		classes, cut := rapid.IntRange(2, 4).Draw(t, "classes"), rapid.IntRange(1, nodes-1).Draw(t, "cut")
		logits := rapid.SliceOfN(rapid.Float32Range(-4, 4), nodes*classes, nodes*classes).Draw(t, "logits")
		rows := Rows{Labels: rapid.SliceOfN(rapid.Int32Range(0, int32(classes-1)), nodes, nodes).Draw(t, "labels")}
		for node := range int32(nodes) {
			rows.Nodes, rows.Splits = append(rows.Nodes, node), append(rows.Splits, graph.Split(1+node%2))
		}
		names := []string{"a", "b", "c", "d"}[:classes]
		evaluator := Of(Node).Evaluator(Data{Options: Options{Metric: "f1", Threshold: "none"}, Rows: rows, Classes: names})

		var partials []Partial
		for _, ends := range [][2]int{{0, cut}, {cut, nodes}} {
			from, to := ends[0], ends[1]
			own := Rows{Nodes: rows.Nodes[from:to], Labels: rows.Labels[from:to], Splits: rows.Splits[from:to]}
			objective, err := Of(Node).Objective(evaluator.Spec(nil), Shard{Rows: own, Backend: backend})
			require.NoError(t, err)
			outputs := backend.Wrap(to-from, classes, logits[from*classes:to*classes], nil)
			partial, err := objective.Evaluate(outputs, own)
			outputs.Release()
			require.NoError(t, err)
			require.LessOrEqual(t, len(partial.Values), to-from, "at most a score for each node")
			partials = append(partials, partial)
		}
		answers := Table{answerWidth, Of(Node).Decoder(classes, Calibration{}).Decode(logits)}
		want, got := evaluator.Measure(answers, rows.In(graph.Validation)), evaluator.Score(partials)
		require.Equal(t, want.MacroF1, got.Metric)
		require.Equal(t, want.Accuracy, *got.Accuracy)
	})
}
