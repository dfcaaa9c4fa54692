package engine

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/device/cpu"
	"github.com/kerf-gnn/kerf/internal/transport/exchange"
	"github.com/kerf-gnn/kerf/internal/transport/protocol"
	"github.com/kerf-gnn/kerf/models"
)

// pipe is an exchange.Duplex within one process. The tests of the commands cross a real network.
type pipe struct{ out, in chan []byte }

func (p pipe) Send(pieces ...[]byte) { p.out <- bytes.Join(pieces, nil) }
func (pipe) Close()                  {}

func (p pipe) Receive(ctx context.Context, buffer []byte) ([]byte, error) {
	select {
	case message := <-p.in:
		return append(buffer, message...), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// onHosts returns the ends of an exchange whose rank r lies on host hosts[r].
func onHosts(t testing.TB, hosts ...int) []*exchange.Exchange {
	memory, err := exchange.NewMemory()
	require.NoError(t, err)
	duplexes := make([][]exchange.Duplex, len(hosts))
	for a := range hosts {
		duplexes[a] = make([]exchange.Duplex, len(hosts))
		for b := range a {
			if hosts[a] != hosts[b] {
				there, back := make(chan []byte, 1024), make(chan []byte, 1024)
				duplexes[a][b], duplexes[b][a] = pipe{there, back}, pipe{back, there}
			}
		}
	}
	ends := make([]*exchange.Exchange, len(hosts))
	for rank := range ends {
		ends[rank], err = exchange.New(exchange.Layout{Rank: rank, Duplexes: duplexes[rank], Memory: memory})
		require.NoError(t, err)
	}
	return ends
}

func TestHostsNeverChangeTheAnswer(t *testing.T) {
	defer func(size int) { chunkSize = size }(chunkSize)
	chunkSize = 400
	eachKind(t, 10, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomJob(t, seed, kind)
		requireOneAnswerOnHosts(t, graph, a, random)
	})
	eachTypedKind(t, 8, func(t *testing.T, seed uint64, kind models.Spec) {
		graph, a, random := randomTypedJob(t, seed, kind)
		requireOneAnswerOnHosts(t, graph, a, random)
	})
}

func requireOneAnswerOnHosts(t *testing.T, graph *dataset.Graph, a protocol.Assignment, random *rand.Rand) {
	if a.Seed%4 == 1 {
		a.Fanout, a.BatchSize = []int{3}, 20
	}
	if a.Seed%2 == 0 && a.Model.Labels == 0 { // then the loss reaches few rows, even over several hops
		a.Distillation = nil
		for node := 5; node < graph.Examples(); node++ {
			graph.Splits[node] = dataset.Validation
		}
		graph.Splits[0] = dataset.Train
	}
	a.Memory.Tight = a.Seed == 7
	hosts := onHosts(t, [][]int{{0, 1}, {0, 1, 2}, {0, 1, 0, 1, 1}}[random.IntN(3)]...)
	one, many := whole(t, graph, a), teamOf(t, graph, randomParts(random, graph.Nodes(), 6), hosts, 1+random.IntN(2), a)
	step := protocol.Step{Number: 3, Weights: a.Model.Initial(a.Seed)}
	want, got := one.step(step), many.step(step)
	require.InEpsilon(t, want.Loss, got.Loss, 1e-5)
	require.Less(t, distance(want.Values, got.Values), 1e-3)
	require.Less(t, distance(want.Statistics, got.Statistics), 1e-5)
	require.Less(t, distance(one.logits(step.Weights), many.logits(step.Weights)), 1e-5)

	held := func() int { return many.engines[0].backend.(*cpu.Device).InUse() }
	before := held()
	require.Equal(t, got, many.step(step), "a step is a pure function, whenever its rows arrive")
	require.Equal(t, before, held(), "a step gives back all that it takes")
}

// bytesOfAStep returns what two hosts send each other in a step of a GCN whose first layer needs no exchange.
func bytesOfAStep(t *testing.T, graph *dataset.Graph, partOf []int32, hidden, classes int, hosts ...int) int64 {
	ends := onHosts(t, hosts...)
	a := protocol.Assignment{Model: sized(kinds[0], 1, hidden, classes, 2, "none"), Dropout: models.Dropout{Hidden: 0.5}}
	m, step := teamOf(t, graph, partOf, ends, 1, a), protocol.Step{Weights: a.Model.Initial(1)}
	m.step(step) // it also plans
	sent := -ends[0].SentBytes() - ends[1].SentBytes()
	m.step(step)
	return sent + ends[0].SentBytes() + ends[1].SentBytes()
}

func TestHostsSendOnlyWhatTheLossNeeds(t *testing.T) {
	const half = 100
	partOf := slices.Concat(make([]int32, half), slices.Repeat([]int32{1}, half))
	labelled := func(training int, pair func(i int32) [2]int32) *dataset.Graph {
		var pairs [][2]int32
		for i := range int32(half) {
			pairs = append(pairs, pair(i))
		}
		graph := graphOf(t, 1, slices.Repeat([]float32{1}, 2*half), pairs...)
		clear(graph.Labels)
		graph.Splits = slices.Repeat([]dataset.Split{dataset.Test}, 2*half)
		copy(graph.Splits, slices.Repeat([]dataset.Split{dataset.Train}, training))
		return graph
	}
	ladder := func(i int32) [2]int32 { return [2]int32{i, half + i} }
	star := func(i int32) [2]int32 { return [2]int32{0, half + i} }

	const rowAndGradient = 2 * 4 * 2
	require.EqualValues(t, 2*half*rowAndGradient, bytesOfAStep(t, labelled(2*half, ladder), partOf, 64, 2, 0, 1))
	require.EqualValues(t, 7*rowAndGradient, bytesOfAStep(t, labelled(7, ladder), partOf, 64, 2, 0, 1), "seven rows have labels")
	require.EqualValues(t, 2*rowAndGradient, bytesOfAStep(t, labelled(2*half, star), partOf, 64, 2, 0, 1), "the hub gets one sum")

	dense := bytesOfAStep(t, labelled(2*half, ladder), partOf, 256, 256, 0, 0)
	packed := bytesOfAStep(t, labelled(2*half, ladder), partOf, 256, 256, 0, 1)
	require.InDelta(t, 0.25+1.0/64, float64(packed)/float64(dense), 0.04, "three values in four are zero")
}

// sampledStep returns the second step of a model of one layer, and the bytes that its workers sent for it.
func sampledStep(m *team, ends []*exchange.Exchange, weights []float32) (_ protocol.Gradient, sent int64) {
	m.step(protocol.Step{Number: 1, Weights: weights})
	for _, end := range ends {
		sent -= end.SentBytes()
	}
	gradient := m.step(protocol.Step{Number: 2, Weights: weights})
	for _, end := range ends {
		sent += end.SentBytes()
	}
	return gradient, sent
}

func TestSampledFeaturesCrossHostsOnceWhereTheHaloIsSmall(t *testing.T) {
	const nodes, cols = 400, 64
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float32, nodes*cols)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	var pairs [][2]int32
	for range 8 * nodes {
		pairs = append(pairs, [2]int32{random.Int32N(nodes), random.Int32N(nodes)})
	}
	graph := graphOf(t, cols, values, pairs...)
	for node := range nodes {
		graph.Labels[node], graph.Splits[node] = random.Int32N(3), dataset.Train
	}
	for _, kind := range kinds[:2] { // GCN, and SAGE with the mean
		a := protocol.Assignment{Model: sized(kind, cols, 8, 3, 1, "none"), Fanout: []int{3}, BatchSize: 100}
		weights := a.Model.Initial(1)
		want, _ := sampledStep(whole(t, graph, a), nil, weights)
		for _, hosts := range [][]int{{0, 1}, {0, 0, 1}, {0, 1, 2, 3, 4, 5}} {
			ends := onHosts(t, hosts...)
			got, sent := sampledStep(teamOf(t, graph, randomParts(random, nodes, 6), ends, 1, a), ends, weights)
			require.Less(t, distance(want.Values, got.Values), 1e-5)
			if len(hosts) < 6 {
				require.Less(t, sent, int64(4*cols), "not one row crosses")
			} else {
				require.Greater(t, sent, int64(100*4*cols), "a halo of five times the own rows is not held")
			}
		}
	}
}
