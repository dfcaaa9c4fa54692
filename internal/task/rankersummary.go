package task

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/task/ranking"
)

func (r *ranker) Summarise(_ context.Context, s *runfolder.Summary, _ *Results) error {
	pairs, counts := r.pairs, r.catalogue(r.pairs.Known).Counts()
	s.Recommend = &runfolder.Recommend{
		Sources: int(pairs.Sources.Count), Targets: int(pairs.Targets.Count), Split: pairs.Rule,
		TrainPairs: r.count(pairs.Training), ValPairs: r.count(pairs.Validation), TestPairs: r.count(pairs.Test),
		Rank: r.scoring.Rank, Learned: r.scoring.Learned, Popularity: r.scoring.Popularity, Coverage: r.coverage(),
		ByTarget: r.group(func(_ int, target int32) int { return counts[target] }),
		BySource: r.group(func(source int, _ int32) int { return len(pairs.Known.SourcesOf(source)) }),
	}
	s.Graph.Edges = r.count(pairs.Known) + r.count(pairs.Test)
	s.Notes = append(s.Notes, fmt.Sprintf("The split is %s: %s. The test is of recommendations.csv, which uses the validation pairs too. "+
		"Recall@%[3]d is the share of a source's test pairs among its %[3]d best targets, as a mean over the sources.",
		pairs.Rule, r.describeSplit(), ranking.Cutoff))
	if r.scoring.Blend == ranking.BySpectrum {
		s.Notes = append(s.Notes, "Nothing that was learnt clearly helped on validation pairs, so the teacher is the spectral projection alone.")
	}
	if len(pairs.Test.Sources) == 0 {
		s.Warnings = append(s.Warnings, "there are no test pairs to score")
	}
	return nil
}

// coverage returns the share of the targets that are in some list.
func (r *ranker) coverage() float64 {
	listed, count := make([]bool, r.pairs.Targets.Count), 0
	for _, list := range r.lists {
		for _, match := range list {
			if !listed[match.Node] {
				listed[match.Node] = true
				count++
			}
		}
	}
	return float64(count) / float64(len(listed))
}

// group sorts the test pairs by a count that each has, into 0, 1, 2 to 3, 4 to 7 and so on.
func (r *ranker) group(countOf func(source int, target int32) int) []runfolder.PairGroup {
	groups, test := make([]runfolder.PairGroup, 32), &r.pairs.Test
	for source := range test.Nodes() {
		for pair := test.Offsets[source]; pair < test.Offsets[source+1]; pair++ {
			power := bits.Len(uint(countOf(source, test.Sources[pair])))
			g := &groups[power]
			g.Least, g.Most = 1<<power>>1, 1<<power-1
			g.Pairs++
			for i, found := range []*int{ofTeacher: &g.Teacher, ofSpectrum: &g.Spectral, ofPopularity: &g.Popularity} {
				if r.found[i][pair] {
					*found++
				}
			}
		}
	}
	return slices.DeleteFunc(groups, func(g runfolder.PairGroup) bool { return g.Pairs == 0 })
}
