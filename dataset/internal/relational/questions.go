package relational

import "github.com/kerf-gnn/kerf/dataset/internal/database"

// onlyAsks reports whether the target's table is a list of questions: it names entities in rounds, each once, and
// holds nothing else. That an entity was asked about before is then no event in its life. A model that counted such
// rows would answer differently when it is given only today's.
func (b *builder) onlyAsks() bool {
	const leastRound = 5 // rows, on average
	t := b.Tables[b.Target]
	if !b.timed || b.plan.Labels != nil || t.Features.Cols > 0 || len(t.Keys) != 1 || len(b.childrenOf(b.Target)) > 0 {
		return false
	}
	rounds, asked := 0, map[int32]bool{}
	for i, example := range b.training {
		if i == 0 || t.Times[example] != t.Times[b.training[i-1]] {
			rounds, asked = rounds+1, map[int32]bool{}
		}
		entity := t.Keys[0].Rows[example]
		if asked[entity] && entity != database.None {
			return false
		}
		asked[entity] = true
	}
	return len(b.training) >= leastRound*rounds
}
