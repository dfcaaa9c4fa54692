// Package inference proposes the schema of a database from the names of its tables and columns, and checks it against
// their values. A user's file may settle any part of it.
package inference

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/spread"
)

// Proposal is the schema of every table that was given.
type Proposal struct {
	options *loading.Options
	drafts  []*draft
	implied []*draft // the tables that only keys stand for
	label   *column  // nil without a --target
}

// draft is the schema of one table.
type draft struct {
	loading.Source          // without a Sheet if the table is implied
	noun           []string // what its rows are
	columns        []*column

	key      *column
	links    []link
	time     *column
	timeFrom []*column
	labelled bool      // it is the target
	kept     []*column // are features, whatever is proposed
	skipped  string    // why no model reads the table, or ""

	given  map[string]bool // the fields that the user's file settles
	doubts []doubt
}

// link is a foreign key.
type link struct {
	from *column
	to   *draft
	key  *column // nil if the table is implied
}

// doubt is a choice between readings, of which the draft has the likeliest.
type doubt struct {
	field, question string
	column          *column // nil unless the doubt is about a foreign key
}

// Propose follows --schema and --ignore-columns, and proposes the rest.
func Propose(sources []loading.Source, o *loading.Options) (*Proposal, error) {
	p := &Proposal{options: o}
	for i, noun := range nounsOf(loading.SourceNames(sources).Names) {
		p.drafts = append(p.drafts, newDraft(sources[i], noun))
	}
	if err := p.followFlags(sources); err != nil {
		return nil, err
	}
	if err := p.followFile(o.Schema); err != nil {
		return nil, err
	}
	for _, t := range p.drafts {
		if !t.Headed && t.skipped == "" && t.given == nil {
			return nil, fault.Inputf("%s has no header, so nothing says which columns are keys; add one, or describe the table %q "+
				"with --schema, where its columns are named 1 to %d", t.Path, t.Name, len(t.Names))
		}
	}
	p.proposeOwnKeys()
	if err := p.proposeLinks(); err != nil {
		return nil, err
	}
	p.proposeImplied()
	p.skipOtherTasks()
	p.proposeTimes()
	p.leaveOutCopiesOfLabel()
	return p, p.checkTimeFrom()
}

func newDraft(source loading.Source, noun []string) *draft {
	t := &draft{Source: source, noun: noun, columns: make([]*column, len(source.Names))}
	fields, words := columns.FieldsOf(source.Sheet, nil), withoutPrefix(source.Names)
	spread.Over(len(fields), 1, func(first, end int) {
		var cells []string
		for i := first; i < end; i++ {
			cells = fields[i].Cells(cells)
			t.columns[i] = newColumn(t, fields[i], words[i], cells)
		}
	})
	if source.Rows() == 0 {
		t.skipped = "it has no rows"
	}
	return t
}

// column returns nil if the table has none of that name.
func (t *draft) column(name string) *column {
	if at := t.Find(name); at >= 0 {
		return t.columns[at]
	}
	return nil
}

// followFlags keeps the label, the split and the ignored columns from other roles.
func (p *Proposal) followFlags(sources []loading.Source) error {
	o := p.options
	if o.Target != "" {
		source, label, err := o.FindTarget(sources)
		if err != nil {
			return err
		}
		p.label = p.drafts[source].columns[label]
		p.label.reserved, p.label.table.labelled, p.label.table.skipped = true, true, ""
		if split := p.label.table.column(o.SplitColumn); split != nil {
			split.reserved = true
		}
	}
	for _, name := range o.IgnoreColumns {
		among, own := p.drafts, name
		if source, column := loading.CutTable(sources, name); source >= 0 {
			among, own = p.drafts[source:source+1], column
		}
		found := false
		for _, t := range among {
			if c := t.column(own); c != nil && c != p.label {
				c.reserved, c.ignored, found = true, "--ignore-columns", true
			}
		}
		if !found {
			return fault.Inputf("--ignore-columns %q: no table has such a column, other than the label; write COLUMN or TABLE.COLUMN", name)
		}
	}
	return nil
}

// used returns the tables that are not skipped.
func (p *Proposal) used() []*draft {
	return slices.DeleteFunc(slices.Clone(p.drafts), func(t *draft) bool { return t.skipped != "" })
}

// free returns the columns that have no role yet.
func (t *draft) free() []*column {
	return slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool {
		return c.reserved || c == t.key || c == t.time || c.ignored != "" || t.linkOf(c) != nil
	})
}

func (t *draft) linkOf(c *column) *link {
	if at := slices.IndexFunc(t.links, func(l link) bool { return l.from == c }); at >= 0 {
		return &t.links[at]
	}
	return nil
}

func (t *draft) pointsTo(other *draft) bool {
	return slices.ContainsFunc(t.links, func(l link) bool { return l.to == other })
}

// isNamed reports whether another table's keys name the rows of t.
func (p *Proposal) isNamed(t *draft) bool {
	return slices.ContainsFunc(p.drafts, func(other *draft) bool { return other != t && other.skipped == "" && other.pointsTo(t) })
}

// isKeyToOthers reports whether a foreign key names rows by this column.
func (p *Proposal) isKeyToOthers(c *column) bool {
	return slices.ContainsFunc(p.drafts, func(t *draft) bool {
		return slices.ContainsFunc(t.links, func(l link) bool { return l.key == c })
	})
}

// leaveOut does nothing to a column that the user keeps.
func (c *column) leaveOut(format string, args ...any) {
	if !slices.Contains(c.table.kept, c) && c.ignored == "" {
		c.ignored = fmt.Sprintf(format, args...)
	}
}

// skipOtherTasks finds the tables that hold another task's labels, which tell of the time after their rows.
func (p *Proposal) skipOtherTasks() {
	for _, t := range p.used() {
		describes := t.key != nil && t.count(func(c *column) bool { return c.dates }) == 0
		if p.label == nil || t.labelled || t.given[skipField] || describes || p.isNamed(t) {
			continue
		}
		if split := t.column("split"); split != nil && columns.IsSplitColumn(split.Cells(nil)) {
			t.skipped = "it has a split, so it seems to hold the labels of another task; \"skip: false\" in --schema reads it"
		}
	}
}

// leaveOutCopiesOfLabel finds columns that are named like the label, and so are likely made of it.
func (p *Proposal) leaveOutCopiesOfLabel() {
	for _, t := range p.used() {
		if p.label == nil || t.labelled || t.isPastOf(p.label.table) {
			continue
		}
		for _, c := range t.free() {
			if c.sameName(p.label) && t.Headed {
				c.leaveOut("it is named like the label; \"keep\" in --schema says that it is known beforehand")
			}
		}
	}
}

// isPastOf reports whether the target's rows see only earlier events in t, and none that describe them.
func (t *draft) isPastOf(target *draft) bool {
	sharesParent := slices.ContainsFunc(t.timeFrom, func(c *column) bool {
		parent := t.linkOf(c).to
		return !parent.isCalendar() && target.leadsTo(parent)
	})
	return t.dated() && target.dated() && !target.pointsTo(t) && !t.pointsTo(target) && !sharesParent
}

// Settle returns the schema of the tables that keys join to the target's, and refuses one with a doubt.
func (p *Proposal) Settle() ([]loading.TableSchema, error) {
	target, joined := p.label.table, p.joinedToTarget()
	if others := len(p.used()) - 1; len(joined) == 1 && others > 0 {
		return nil, fault.Inputf("no key joins %s to any of the other %d tables (its columns are %s); "+
			"name its foreign keys with --schema, in a file that \"coordinator schema\" can begin for you",
			target.Path, others, table.ListNames(target.Names))
	}
	var schemas []loading.TableSchema
	var apart []string
	for _, t := range slices.Concat(p.drafts, p.implied) {
		switch {
		case t.skipped != "":
			p.options.Notef("%s is left out: %s", t.Path, t.skipped)
		case !joined[t] && t.Sheet != nil:
			apart = append(apart, t.Name)
		case !joined[t]:
		case len(t.doubts) > 0:
			return nil, fault.Inputf("%s: %s. Say which with --schema, under %q of the table %q; \"coordinator schema\" writes "+
				"a file to begin with", t.Path, t.doubts[0].question, t.doubts[0].field, t.Name)
		default:
			schemas = append(schemas, t.schema())
		}
	}
	if apart != nil {
		p.options.Warnf("no keys join %s to %s, so the model does without; name the keys with --schema, or say \"skip: true\" there",
			table.ListNames(apart), target.Name)
	}
	p.warnOfInheritedTimes(joined)
	return schemas, nil
}

func (p *Proposal) joinedToTarget() map[*draft]bool {
	joined, used := map[*draft]bool{p.label.table: true}, p.used()
	for count := 0; count < len(joined); {
		count = len(joined)
		for _, t := range used {
			for _, l := range t.links {
				if joined[t] || joined[l.to] {
					joined[t], joined[l.to] = true, true
				}
			}
		}
	}
	return joined
}

func (t *draft) schema() loading.TableSchema {
	s := loading.TableSchema{TableEncoding: columns.TableEncoding{Name: t.Name, Implied: t.Sheet == nil}}
	if t.key != nil {
		s.Key = t.key.Name
	}
	if t.time != nil {
		s.Time.Name = t.time.Name
	}
	for _, c := range t.columns { // in the file's order, however they were found
		if l := t.linkOf(c); l != nil {
			key := columns.ForeignKey{Column: c.Name, Table: l.to.Name}
			if l.key != l.to.key {
				key.Key = l.key.Name
			}
			s.Keys = append(s.Keys, key)
		}
		if slices.Contains(t.timeFrom, c) {
			s.TimeFrom = append(s.TimeFrom, c.Name)
		}
		if c.ignored != "" {
			s.Ignored = append(s.Ignored, loading.Ignored{Column: c.Name, Reason: c.ignored})
		}
	}
	return s
}
