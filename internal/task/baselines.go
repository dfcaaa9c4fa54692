package task

import (
	"context"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/internal/device/kernel"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/propagate"
	"github.com/kerf-gnn/kerf/internal/task/score"
	"github.com/kerf-gnn/kerf/internal/units"
)

// Baseline is a simple way to answer, which a model has to beat.
type Baseline struct {
	Name   string // its key in summary.json
	Method string // in a few words
	// Answers is what Evaluator.Statistic reads, for the test examples at least.
	Answers Table
	Test    runfolder.Scores
	// Floor says that the model starts from it, so that a tie is no fault.
	Floor bool
	// LeftOut is the reason why it was not computed, if it was not.
	LeftOut string
}

// Graph is what the coordinator lends to the baselines that need no training.
type Graph struct {
	// Edges reads those that a stage of the run may see.
	Edges func(graph.Stage) ([]propagate.Piece, error)
	// Grows says that the test sees nodes that validation does not.
	Grows bool
	// Apart says that no edge leaves an example, so that no label can travel.
	Apart bool
	// EdgeBytes is what Edges takes, of the SpareBytes that the memory budget leaves.
	EdgeBytes, SpareBytes int64
	// Passes is the most times that a baseline may go over the edges.
	Passes    int
	Histories Histories
}

// lacksRoom says why the edges and so many bytes more do not fit, or returns "".
func (g Graph) lacksRoom(bytes int64) string {
	if need := g.EdgeBytes + g.Histories.PartBytes + bytes; need > g.SpareBytes {
		return fmt.Sprintf("the coordinator would need about %s for it, and the memory budget leaves %s",
			units.Bytes(need), units.Bytes(max(g.SpareBytes, 0)))
	}
	return ""
}

// lacksNeighbours says why their baseline, which needs so many bytes, is left out, or returns "".
func (g Graph) lacksNeighbours(bytes int64) string {
	if g.Apart && len(g.Histories.Rules) == 0 {
		return "no row reads the label of another"
	}
	return g.lacksRoom(bytes)
}

func (e classEvaluator) Statistic(answers Table, nodes []int32) *score.Statistic {
	labels, classes, scores := e.columns(answers, nodes)
	switch e.Metric {
	case "f1":
		return score.OfRates(labels, classes, len(e.Classes), func(r score.Rates) float64 { return r.MacroF1 })
	case "auc":
		return score.OfRanking(labels, scores, e.positive, score.Ranking.ROCAUC)
	case "pr-auc":
		return score.OfRanking(labels, scores, e.positive, score.Ranking.PRAUC)
	}
	return score.OfRates(labels, classes, len(e.Classes), func(r score.Rates) float64 { return r.Accuracy })
}

func (e classEvaluator) Baselines(ctx context.Context, g Graph) ([]Baseline, error) {
	constant := Baseline{Name: "constant", Method: "the commonest class in training", Answers: e.constantAnswers()}
	constant.Test = e.Measure(constant.Answers, e.In(graph.Test))
	neighbours, err := e.neighbours(ctx, g)
	return []Baseline{constant, neighbours}, err
}

func (e classEvaluator) constantAnswers() Table {
	training := e.labelsIn(graph.Train)
	counts, answer := score.Counts(training, len(e.Classes)), make([]float32, answerWidth)
	answer[Class] = float32(score.Argmax(counts))
	answer[Score] = float32(counts[e.positive]) / float32(max(len(training), 1))
	return Table{answerWidth, slices.Repeat(answer, len(e.Labels))}
}

// stepChoices returns the lengths of propagation among which validation chooses.
func (g Graph) stepChoices() []int {
	return slices.DeleteFunc([]int{1, 2, 4, 8, 16, 32}, func(steps int) bool { return steps > g.Passes })
}

// method names one of the stepChoices, or of the rules after them. summary is what a step makes of the labels.
func (g Graph) method(chosen int, summary string) string {
	steps := g.stepChoices()
	switch {
	case chosen >= len(steps):
		return g.Histories.Rules[chosen-len(steps)]
	case steps[chosen] == 1:
		return fmt.Sprintf("the %s of the neighbours' training labels", summary)
	}
	return fmt.Sprintf("training labels, propagated %d steps", steps[chosen])
}

// vote sums up the shares of the classes that have reached a node.
type vote struct {
	class      int32 // with the largest share
	top, total float32
}

// neighbours propagates the training labels, for as many steps as suit the validation nodes best,
// unless a rule on the Histories suits them better.
func (e classEvaluator) neighbours(ctx context.Context, g Graph) (Baseline, error) {
	b := Baseline{Name: "neighbours"}
	choices := g.stepChoices()
	validation, test := e.In(graph.Validation), e.In(graph.Test)
	const bytesPerVote, bytesPerAnswer = 12, 4 * answerWidth
	forVotes := bytesPerVote * int64(len(choices)+len(g.Histories.Rules)) * int64(len(validation)+len(test))
	b.LeftOut = g.lacksNeighbours(forVotes + (propagate.BytesPerNode+bytesPerAnswer)*int64(len(e.Labels)))
	if b.LeftOut != "" {
		return b, nil
	}

	// On one graph, one propagation serves both splits.
	asked := slices.Concat(validation, test)
	votes, err := e.votes(ctx, g, graph.Validating, asked, choices)
	if err != nil {
		return b, err
	}
	byRule, err := e.historyVotes(g.Histories, asked)
	if err != nil {
		return b, err
	}
	votes = append(votes, byRule...)
	b.Answers = e.constantAnswers()
	chosen := e.bestVotes(b.Answers, validation, votes)
	e.count(b.Answers, asked, votes[chosen])
	if g.Grows && chosen < len(choices) {
		if votes, err = e.votes(ctx, g, graph.Predicting, test, choices[chosen:][:1]); err != nil {
			return b, err
		}
		e.count(b.Answers, test, votes[0])
	}
	e.decide(b.Answers, validation, test)
	b.Method, b.Test = g.method(chosen, "vote"), e.Measure(b.Answers, test)
	return b, nil
}

// votes returns those of the asked nodes after each of some numbers of steps, which ascend.
// It spreads a few classes at a time, so its memory does not grow with them.
func (e classEvaluator) votes(ctx context.Context, g Graph, stage graph.Stage, asked []int32, steps []int) ([][]vote, error) {
	pieces, err := g.Edges(stage)
	if err != nil {
		return nil, err
	}
	votes := make([][]vote, len(steps))
	for i := range votes {
		votes[i] = make([]vote, len(asked))
	}
	p := propagate.New(pieces, len(e.Labels), e.In(graph.Train), len(e.Classes))
	for classes := range slices.Chunk(graph.Span(0, len(e.Classes)), propagate.MostColumns) {
		oneHot := func(node int32, row []float32) {
			if column := int(e.Labels[node] - classes[0]); column >= 0 && column < len(row) {
				row[column] = 1
			}
		}
		for step, shares := range p.Steps(ctx, len(classes), oneHot) {
			if i := slices.Index(steps, step); i >= 0 {
				addShares(votes[i], asked, classes, shares)
			}
			if step == steps[len(steps)-1] {
				break
			}
		}
	}
	return votes, ctx.Err()
}

func addShares(votes []vote, asked, classes []int32, shares kernel.Dense) {
	for i, node := range asked {
		v := &votes[i]
		for column, share := range shares.Row(int(node)) {
			v.total += share
			if share > v.top {
				v.class, v.top = classes[column], share
			}
		}
	}
}

// bestVotes returns the first of the lists with the best validation score, or without one the last. It overwrites answers.
func (e classEvaluator) bestVotes(answers Table, validation []int32, votes [][]vote) int {
	chosen, best := len(votes)-1, -1.0
	for i := range votes {
		e.count(answers, validation, votes[i])
		e.decide(answers, validation, validation)
		statistic := e.Statistic(answers, validation)
		if statistic == nil {
			break
		}
		if value := statistic.Value(); value > best {
			chosen, best = i, value
		}
	}
	return chosen
}

// count turns votes into the answers of nodes. One that no label has reached gets the constant answer,
// which the training nodes keep.
func (e classEvaluator) count(answers Table, nodes []int32, votes []vote) {
	constant := answers.Row(int32(slices.Index(e.Splits, graph.Train)))
	for i, node := range nodes {
		answer, v := answers.Row(node), votes[i]
		if v.total == 0 {
			copy(answer, constant)
			continue
		}
		answer[Class], answer[Score] = float32(v.class), v.top/v.total
		if v.class != e.positive {
			answer[Score] = 1 - answer[Score]
		}
	}
}

// decide gives nodes their classes by a threshold from the validation nodes, if the run's models have one.
func (e classEvaluator) decide(answers Table, validation, nodes []int32) {
	labels, _, scores := e.columns(answers, validation)
	threshold := e.threshold(labels, scores)
	if threshold == 0 {
		return
	}
	for _, node := range nodes {
		answer := answers.Row(node)
		answer[Class] = float32(score.Decide(answer[Score], e.positive, threshold))
	}
}

// Statistic is of the test pairs, whatever the nodes.
func (e linkEvaluator) Statistic(embeddings Table, _ []int32) *score.Statistic {
	dots := e.HeldOut.Test.Dots(embeddings.Row)
	return score.OfRanking(slices.Repeat([]int32{1, 0}, len(dots)/2), dots, 1, score.Ranking.ROCAUC)
}

// Baselines takes a node's degree, without the held-out edges, as an embedding of one value.
func (e linkEvaluator) Baselines(_ context.Context, g Graph) ([]Baseline, error) {
	b := Baseline{Name: "popularity", Method: "the product of the two degrees", LeftOut: g.lacksRoom(0)}
	if b.LeftOut != "" {
		return []Baseline{b}, nil
	}
	pieces, err := g.Edges(graph.Training)
	if err != nil {
		return nil, err
	}
	b.Answers = NewTable(len(e.Parts), 1)
	for _, piece := range pieces {
		for row, node := range piece.Nodes {
			b.Answers.Values[node] = float32(len(piece.SourcesOf(row)))
		}
	}
	b.Test.ROCAUC = new(e.Statistic(b.Answers, nil).Value())
	return []Baseline{b}, nil
}
