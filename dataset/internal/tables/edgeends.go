package tables

import (
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
)

// certainty is how an edge table's ends were found.
type certainty int

const (
	byPlace certainty = iota // they come first
	byName                   // the header calls them ends
	byUser                   // a flag named them, now or in training
)

// findEnds follows the flags, then the names in training, then the usual names, and last the order of the columns.
func (e *edgeTable) findEnds(o *Options, trained *columns.Encoding) (err error) {
	e.source, e.target = e.Find(trained.SourceColumn), e.Find(trained.TargetColumn)
	e.ends = byUser
	if e.source < 0 || e.target < 0 {
		e.source, e.target = e.usualEnds()
		e.ends = byName
	}
	if o.SourceColumn != "" {
		if e.source, err = findColumn(e.Table, "--source-column", o.SourceColumn); err != nil {
			return err
		}
	}
	if o.TargetColumn != "" {
		if e.target, err = findColumn(e.Table, "--target-column", o.TargetColumn); err != nil {
			return err
		}
	}
	flagged := o.SourceColumn+o.TargetColumn != ""
	if e.source < 0 || e.target < 0 {
		e.placeEnds(flagged)
	} else if flagged {
		e.ends = byUser
	}
	return nil
}

// usualEnds returns -1 for an end that no usual name marks.
func (e *edgeTable) usualEnds() (source, target int) {
	source, target = e.findEnd(sourceNames), e.findEnd(targetNames)
	for column, name := range e.Names {
		switch match := neo4jEnd.FindStringSubmatch(name); {
		case match == nil:
		case strings.EqualFold(match[1], "start"):
			source = column
		default:
			target = column
		}
	}
	if source >= 0 && target >= 0 {
		return source, target
	}
	for _, names := range tripleEnds {
		if head, tail := e.Find(names[0]), e.Find(names[1]); head >= 0 && tail >= 0 {
			return head, tail
		}
	}
	return source, target
}

// findEnd returns the column with the first of some names that is not reserved, or -1.
func (e *edgeTable) findEnd(names []string) int {
	for _, name := range names {
		if column := e.Find(name); column >= 0 && !slices.Contains(e.reserved, column) {
			return column
		}
	}
	return -1
}

func (e *edgeTable) hasUsualEnds() bool {
	source, target := e.usualEnds()
	return source == e.source && target == e.target
}

// placeEnds takes the first columns for the ends that no name told. flagged says that a flag named one.
func (e *edgeTable) placeEnds(flagged bool) {
	var columns []int
	for column, name := range e.Names {
		if column != e.weight && !slices.Contains(e.reserved, column) && (len(e.Names) == 2 || !table.NamesRowNumber(name)) {
			columns = append(columns, column)
		}
	}
	likeEnds := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return namesAmount(e.Names[column]) })
	if len(likeEnds) >= 2 {
		columns = likeEnds
	}
	if len(columns) > 2 && !flagged {
		// In "id,sender,receiver" the first column names the edge, unlike in "id,parent,kind".
		if table.NamesCode(e.Names[columns[0]]) && namesEnds(e.Names[columns[1]], e.Names[columns[2]]) {
			columns = columns[1:]
		}
		// A usual name without its partner, further back, is something else: the label in "user,friend,target".
		if max(e.source, e.target) > columns[1] {
			e.source, e.target = -1, -1
		}
	}
	for _, end := range []*int{&e.source, &e.target} {
		at := slices.IndexFunc(columns, func(column int) bool { return !e.used(column) })
		if *end < 0 && at >= 0 {
			*end = columns[at]
		}
	}
	e.ends = byPlace
	if e.source >= 0 && e.target >= 0 && !e.anonymous() && namesOneKind(e.endNames()) && !e.namesThirdEnd() {
		e.ends = byName
	}
}

// namesThirdEnd reports whether the header goes on as it names the ends, as id,follower_id,followee_id does.
func (e *edgeTable) namesThirdEnd() bool {
	next := max(e.source, e.target) + 1
	return next < len(e.Names) && !e.used(next) && namesOneKind(e.Names[e.target], e.Names[next])
}

// namesEnds reports whether two names begin like an edge's source and target: payer_id and payee_id.
func namesEnds(first, second string) bool {
	begins := func(name string, words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(table.Fold(name), word) })
	}
	return begins(first, "source", "src", "from", "sender", "payer", "origin", "caller") &&
		begins(second, "target", "dst", "to", "dest", "receiver", "recipient", "payee", "callee")
}

func (e *edgeTable) endColumns() [2]int { return [2]int{e.source, e.target} }

func (e *edgeTable) endNames() (source, target string) { return e.Names[e.source], e.Names[e.target] }

// anonymous reports whether nobody gave the ends their names.
func (e *edgeTable) anonymous() bool {
	source, target := e.endNames()
	return automaticName.MatchString(source) && automaticName.MatchString(target)
}
