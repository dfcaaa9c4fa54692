package dataset

import (
	"cmp"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The usual names of columns, which match in any letter case and punctuation.
var (
	idNames    = []string{"id", "nodeId", "node"}
	labelNames = []string{"label", "labels", "class", "classLabel", "y", "target"}
	splitNames = []string{"split"}
)

// maxGuessedClasses is the most values that a column may have to be offered as the class.
const maxGuessedClasses = 1000

// roles are the columns of the nodes' table that are not features.
type roles struct {
	id, label, split, time *field   // nil when there is none
	masks                  []*field // give the split when no one column does
	// labelReason says why the label column was taken when no flag named it.
	labelReason string
	rest        []*field
}

// take removes a field from the rest. It returns nil for -1, or if the field has a role already.
func (r *roles) take(column int) *field {
	at := slices.IndexFunc(r.rest, func(f *field) bool { return f.column == column })
	if at < 0 {
		return nil
	}
	f := r.rest[at]
	r.rest = slices.Delete(r.rest, at, at+1)
	return f
}

// findRoles follows the flags first, then what the model was trained with, then the usual names.
func findRoles(sheet *table.Sheet, o *Options) (*roles, error) {
	r := &roles{rest: fieldsOf(sheet, nil)}
	for _, role := range []struct {
		field      **field
		flag, name string
	}{
		{&r.id, "--id-column", o.IDColumn}, {&r.label, "--label-column", o.LabelColumn},
		{&r.split, "--split-column", o.SplitColumn}, {&r.time, "--time-column", o.TimeColumn},
	} {
		if role.name == "" {
			continue
		}
		column, err := findColumn(sheet.Table, role.flag, role.name)
		if err != nil && o.Predicting && role.field != &r.id {
			continue
		} else if err != nil {
			return nil, err
		}
		if *role.field = r.take(column); *role.field == nil {
			return nil, fault.Inputf("%s %q: another flag gives that column a role already", role.flag, role.name)
		}
	}
	for _, name := range o.IgnoreColumns {
		r.take(sheet.Find(name))
	}
	trained := cmp.Or(o.Encoding, &Encoding{})
	if r.id == nil {
		if r.id = r.take(sheet.Find(append([]string{trained.IDColumn}, idNames...)...)); r.id == nil {
			column, err := r.guessID(sheet)
			if err != nil {
				return nil, err
			}
			r.id = r.take(column)
		}
	}
	if r.id == nil {
		return nil, fault.Inputf("%s has no column left for the ids; name it with --id-column", sheet.Path)
	}
	if r.split == nil && r.time == nil {
		if r.split = r.take(r.guessSplit(sheet, trained)); r.split == nil && !o.Predicting {
			r.masks = findMasks(r.rest)
		}
		for _, mask := range r.masks {
			r.take(mask.column)
		}
	}
	switch {
	case r.label != nil:
		return r, nil
	case o.Encoding != nil:
		r.label = r.take(sheet.Find(trained.LabelColumn))
		return r, nil
	}
	err := r.guessLabel(sheet, o)
	if o.Predicting || o.LabelsOptional {
		err = nil
	}
	return r, err
}

// guessID takes a data frame's index or else the first column, unless the next is named more like an id.
func (r *roles) guessID(sheet *table.Sheet) (int, error) {
	if len(r.rest) == 0 {
		return -1, nil
	}
	first := r.rest[0]
	if index := sheet.Find(sheet.Index); index >= 0 && (namesCode(sheet.Index) || !namesRowNumber(sheet.Index) && !namesCode(first.name)) {
		return index, nil
	}
	if !namesRowNumber(first.name) {
		return first.column, nil
	}
	if len(r.rest) > 1 && namesCode(r.rest[1].name) {
		return r.rest[1].column, nil
	}
	// Edges would find their nodes in either of two columns with the same values.
	numbers, err := readIDs(first)
	if err != nil {
		return 0, err
	}
	for _, f := range r.rest[1:] {
		switch {
		case !holdsIDs(f, numbers) || sameCells(f, first):
		case namesCode(f.name):
			return f.column, nil
		default:
			return 0, fault.Inputf("%s: the ids may be the row numbers in its first column, or those of %q; "+
				"pass --id-column %[2]q, or name the first column \"id\"", sheet.Path, f.name)
		}
	}
	return first.column, nil
}

func (r *roles) guessSplit(sheet *table.Sheet, trained *Encoding) int {
	if trained.Version != 0 {
		return sheet.Find(trained.SplitColumn)
	}
	if column := sheet.Find(splitNames...); column >= 0 {
		return column
	}
	for _, f := range r.rest {
		if _, ok := parseSplit(f.cell(0)); ok && isSplitColumn(f.cells(nil)) {
			return f.column
		}
	}
	return -1
}

// guessLabel takes a column only if nothing speaks for another.
func (r *roles) guessLabel(sheet *table.Sheet, o *Options) error {
	if !sheet.Headed && len(r.rest) > 0 {
		last := r.rest[len(r.rest)-1]
		cells := last.cells(nil)
		// After a separator at the end of each row, only text is sure enough to be the class.
		trailing := len(r.rest) > 1 && len(samplePresent(cells)) == 0
		if trailing {
			last = r.rest[len(r.rest)-2]
			cells = last.cells(cells)
		}
		// Where classes are optional, a last column of numbers may well be a feature.
		if _, numeric := table.Plain(cells[0]); holdsClasses(cells) && (!numeric || !trailing && !o.Predicting && !o.LabelsOptional) {
			r.label, r.labelReason = r.take(last.column), "the last column of a table without a header"
			return nil
		}
	}
	var cells []string
	withClasses := func(fields []*field) []*field {
		return slices.DeleteFunc(fields, func(f *field) bool {
			cells = f.cells(cells)
			return !holdsClasses(cells)
		})
	}
	named := withClasses(slices.DeleteFunc(slices.Clone(r.rest), func(f *field) bool { return !isNamed(f.name, labelNames) }))
	if len(named) == 1 {
		r.label, r.labelReason = r.take(named[0].column), "by its name"
		return nil
	}
	candidates := withClasses(slices.Clone(r.rest))
	switch {
	case len(candidates) == 1 && sheet.Headed && !o.Predicting && !o.LabelsOptional:
		r.label, r.labelReason = r.take(candidates[0].column), "the only column that could be"
		return nil
	case len(candidates) == 0:
		return fault.Inputf("%s has no column that looks like classes; name one with --label-column (%s)",
			sheet.Path, describeColumns(sheet.Table))
	}
	return fault.Inputf("%s: which column holds the class? Name it with --label-column; the candidates are %s",
		sheet.Path, listNames(namesOf(candidates)))
}

// holdsClasses reports whether cells are a few values that repeat, and neither fractions, lists nor dates.
func holdsClasses(cells []string) bool {
	const fewRows = 10 // too few to expect repeats
	distinct, present := countValues(cells, maxGuessedClasses)
	if distinct < 2 || distinct > maxGuessedClasses || present > fewRows && 2*distinct > present {
		return false
	}
	return !slices.ContainsFunc(samplePresent(cells), func(cell string) bool {
		return isFraction(cell) || isList(cell) || table.IsDate(cell)
	})
}

// refuseOtherHeader refuses the header of a second table, with some columns named otherwise, among the nodes.
func refuseOtherHeader(ids *field, index *idIndex) error {
	row := int(index.find(ids.name))
	if row < 0 || !ids.sheet.Headed || isPlainNumber(ids.name) {
		return nil
	}
	for column, name := range ids.sheet.Names {
		if column != ids.column && name != "" && !isPlainNumber(name) && ids.sheet.Cell(row, column) == name {
			return ids.errorf(row, "begins another header, whose columns differ; give every piece of the table the same ones")
		}
	}
	return nil
}
