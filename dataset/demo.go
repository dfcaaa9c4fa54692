package dataset

import "math/rand/v2"

// Demo returns a synthetic citation graph, split 60/20/20 by seed. A paper's
// words and its neighbours both hint at its topic, and neither settles it.
func Demo(seed uint64) *Graph {
	const (
		nodes, wordsPerTopic         = 3000, 50
		wordsPerNode, edgesPerNode   = 16, 3
		topicalWords, topicalSources = 0.22, 0.75
	)
	topics := []string{"algebra", "biology", "chemistry", "geology", "history", "music"}
	words := wordsPerTopic * len(topics)
	random := rand.New(rand.NewPCG(1, 2))

	features := Features{Cols: words, Offsets: []int32{0}}
	labels := make([]int32, nodes)
	row := make([]float32, words)
	var edges Edges
	for node := range nodes {
		topic := node % len(topics)
		labels[node] = int32(topic)
		clear(row)
		for range wordsPerNode {
			word := random.IntN(words)
			if random.Float64() < topicalWords {
				word = topic*wordsPerTopic + word%wordsPerTopic
			}
			row[word] = 1
		}
		features.AppendDense(row)
		for range edgesPerNode {
			other := random.IntN(nodes)
			if random.Float64() < topicalSources {
				other += topic - other%len(topics)
			}
			edges.Add(int32(other), int32(node))
		}
	}
	g, err := NewGraph(features, edges, false)
	if err != nil {
		panic(err)
	}
	g.Name, g.Synthetic, g.Labels, g.Classes = "demo", true, labels, topics
	g.SplitAtRandom(seed)
	return g
}
