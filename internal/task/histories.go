package task

import (
	"slices"

	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/task/score"
)

// Histories are the labels that each row of a table may read of other rows. The neighbours' baseline reads
// them too, or the teacher would lead by knowing more. Without Rules there are none.
type Histories struct {
	Rules []string // ways to guess a row's label from them, in a few words
	Marks []int32  // the classes or tags that they tell of; they imply the commonest class
	// Visit makes each rule's guess for each asked row, and holds PartBytes meanwhile.
	Visit     func(asked []int32, visit func(Guess)) error
	PartBytes int64
}

// Guess is what a rule says of the row at a place among the asked.
type Guess struct {
	Rule, Place int
	Means       []float32 // the share of each of Marks, or a number; valid during the visit
	Prior       float32   // the weight that the shares leave to those of all training rows
}

// historyVotes returns those of the asked rows by each rule.
func (e classEvaluator) historyVotes(h Histories, asked []int32) ([][]vote, error) {
	if h.Rules == nil {
		return nil, nil
	}
	training := e.labelsIn(graph.Train)
	counts := score.Counts(training, len(e.Classes))
	commonest := score.Argmax(counts)
	votes := make([][]vote, len(h.Rules))
	for rule := range votes {
		votes[rule] = make([]vote, len(asked))
	}
	err := h.Visit(asked, func(guess Guess) {
		best, rest := vote{total: 1}, float32(1)
		for i, class := range h.Marks {
			share := guess.Means[i] + guess.Prior*float32(counts[class])/float32(len(training))
			rest -= share
			if share > best.top {
				best.class, best.top = class, share
			}
		}
		if rest >= best.top {
			best.class, best.top = commonest, rest
		}
		votes[guess.Rule][guess.Place] = best
	})
	return votes, err
}

// historyOutputs returns those of the asked rows by each rule.
func (a averaging) historyOutputs(h Histories, asked []int32) ([]Partial, error) {
	if h.Rules == nil {
		return nil, nil
	}
	width, all := len(a.Classes), make([]Partial, len(h.Rules))
	for rule := range all {
		all[rule] = Partial{Nodes: asked, Values: slices.Repeat(a.unreached, len(asked))}
	}
	err := h.Visit(asked, func(guess Guess) { a.follow(guess, all[guess.Rule].Values[guess.Place*width:]) })
	return all, err
}
