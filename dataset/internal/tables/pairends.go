package tables

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Where the edges are pairs to rank, it matters which end is the source: it gets the lists.

// occasionWords name what a person's pairs come in, and what nobody makes a list for.
var occasionWords = strings.Fields("order invoice transaction purchase receipt")

// putPeopleFirst corrects ends that only their places chose, as in item_id,user_id or order_id,user_id,item_id.
func (e *edgeTable) putPeopleFirst(o *Options) {
	if e.ends != byPlace || o.SourceColumn+o.TargetColumn != "" {
		return
	}
	source, _ := e.endNames()
	person, thing := e.firstKeyOf(personWords), e.firstKeyOf(thingWords)
	switch {
	case person < 0 || endsInPerson(source):
		return
	case namesThing(source) && person == e.target:
		e.source, e.target = e.target, e.source
	case isAmong(kindIn(source), occasionWords) && thing >= 0:
		e.source, e.target = person, thing
	case isAmong(kindIn(source), occasionWords) && person != e.target:
		e.source = person
	default:
		return
	}
	o.Notef("%s: the lists are for each %q; --source-column and --target-column name other ends", e.Path, e.Names[e.source])
}

// firstKeyOf returns the first column that is named like user or user_id after one of some words, or -1.
func (e *edgeTable) firstKeyOf(words []string) int {
	return slices.IndexFunc(e.Names, func(name string) bool { return isAmong(kindIn(name), words) })
}

// namesThingsAtOneEnd reports whether the header is like user_id,item_id. Whatever the ids, nobody ranks those as one kind.
func (e *edgeTable) namesThingsAtOneEnd() bool {
	source, target := e.endNames()
	return hasWord(source, thingWords) != hasWord(target, thingWords) && !namesRole(source) && !namesRole(target)
}

// twin gives each node of one kind a second one, which stands for it as a target. So pairs keep their direction
// in a graph whose messages flow both ways.
func (n *numbering) twin(e *edgeTable, listed bool) {
	count := len(n.ends[sourceEnd].ids)
	n.kinds, n.rows = e.nameKinds(), slices.Repeat(graph.Span(0, count), 2)
	n.kinds[sourceEnd].Listed, n.kinds[targetEnd].Listed = listed, listed
	n.kinds[targetEnd].Twin, n.ends[targetEnd].first = true, int32(count)
}

// leadToTwins ends the edges at the targets' twins. A self loop stays one, so that it is left out.
func (n *numbering) leadToTwins(list arrays.Edges) {
	for edge, source := range list.Sources {
		if list.Targets[edge] != source {
			list.Targets[edge] += n.ends[targetEnd].first
		}
	}
}
