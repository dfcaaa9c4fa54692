package tables

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/columns"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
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
	sheet                  *table.Sheet     // nil without a table
	source, target         *columns.Field   // of the rows of the edges, which have no id
	id, label, split, time *columns.Field   // nil when there is none
	masks                  []*columns.Field // give the split when no one column does
	// labelReason says why the label column was taken when no flag named it.
	labelReason string
	rest        []*columns.Field
}

// take removes a field from the rest. It returns nil for -1, or if the field has a role already.
func (r *roles) take(column int) *columns.Field {
	at := slices.IndexFunc(r.rest, func(f *columns.Field) bool { return f.Column == column })
	if at < 0 {
		return nil
	}
	f := r.rest[at]
	r.rest = slices.Delete(r.rest, at, at+1)
	return f
}

// findRoles follows the flags first, then what the model was trained with, then the usual names.
func findRoles(sheet *table.Sheet, o *Options) (*roles, error) {
	r := &roles{sheet: sheet, rest: columns.FieldsOf(sheet, nil)}
	if err := r.followFlags(o.IDColumn, o); err != nil {
		return nil, err
	}
	for _, name := range o.IgnoreColumns {
		r.take(sheet.Find(name))
	}
	trained := cmp.Or(o.Encoding, &columns.Encoding{})
	if r.id == nil {
		r.id = r.take(sheet.Find(append([]string{trained.IDColumn}, idNames...)...))
	}
	if r.id == nil {
		column, err := r.guessID(sheet)
		if err != nil {
			return nil, err
		}
		r.id = r.take(column)
	}
	if r.id == nil {
		return nil, fault.Inputf("%s has no column left for the ids; name it with --id-column", sheet.Path)
	}
	if o.IDColumn == "" && o.Encoding == nil {
		if rival := rivalKey(r.id, r.rest); rival != nil {
			return nil, fault.Inputf("%s: the ids may be those of %q, which numbers the rows, or the same numbers in %q; "+
				"name the right column with --id-column", sheet.Path, r.id.Name, rival.Name)
		}
	}
	if r.time == nil {
		r.findSplit(o)
	}
	return r, r.findLabel(o)
}

// followFlags takes the columns that they name. id is empty for a table without ids.
func (r *roles) followFlags(id string, o *Options) error {
	for _, role := range []struct {
		field      **columns.Field
		flag, name string
	}{
		{&r.id, "--id-column", id}, {&r.label, "--label-column", o.LabelColumn},
		{&r.split, "--split-column", o.SplitColumn}, {&r.time, "--time-column", o.TimeColumn},
	} {
		if role.name == "" {
			continue
		}
		column, err := findColumn(r.sheet.Table, role.flag, role.name)
		if err != nil && o.Predicting && role.field != &r.id {
			continue
		} else if err != nil {
			return err
		}
		if *role.field = r.take(column); *role.field == nil {
			return fault.Inputf("%s %q: another flag gives that column a role already", role.flag, role.name)
		}
	}
	return nil
}

// findSplit looks for one column or several masks, unless a flag has named one.
func (r *roles) findSplit(o *Options) {
	if r.split != nil {
		return
	}
	r.split = r.take(r.guessSplit(r.sheet, cmp.Or(o.Encoding, &columns.Encoding{})))
	if r.split == nil && (!o.Predicting || o.TrainedSplit != nil || o.EdgeRows) {
		r.masks = findMasks(r.rest)
	}
	for _, mask := range r.masks {
		r.take(mask.Column)
	}
}

// findLabel looks for it, unless a flag has named it.
func (r *roles) findLabel(o *Options) error {
	switch {
	case r.label != nil, o.pairs != nil:
		return nil
	case o.Encoding != nil:
		r.label = r.take(r.sheet.Find(o.Encoding.LabelColumn))
		return nil
	}
	err := r.guessLabel(r.sheet, o)
	if o.Predicting || o.LabelsOptional {
		return nil
	}
	return err
}

// guessID takes a data frame's index or else the first column, unless the next is named more like an id.
func (r *roles) guessID(sheet *table.Sheet) (int, error) {
	if len(r.rest) == 0 {
		return -1, nil
	}
	first := r.rest[0]
	index := sheet.Find(sheet.Index)
	if index >= 0 && (table.NamesCode(sheet.Index) || !table.NamesRowNumber(sheet.Index) && !table.NamesCode(first.Name)) {
		return index, nil
	}
	if !table.NamesRowNumber(first.Name) {
		return first.Column, nil
	}
	if len(r.rest) > 1 && table.NamesCode(r.rest[1].Name) {
		return r.rest[1].Column, nil
	}
	// Edges would find their nodes in either of two columns with the same values.
	numbers, err := readIDs(first)
	if err != nil {
		return 0, err
	}
	for _, f := range r.rest[1:] {
		switch {
		case !holdsIDs(f, numbers) || sameCells(f, first):
		case table.NamesCode(f.Name):
			return f.Column, nil
		default:
			return 0, fault.Inputf("%s: the ids may be the row numbers in its first column, or those of %q; "+
				"pass --id-column %[2]q, or name the first column \"id\"", sheet.Path, f.Name)
		}
	}
	return first.Column, nil
}

func (r *roles) guessSplit(sheet *table.Sheet, trained *columns.Encoding) int {
	if trained.Version != 0 {
		return sheet.Find(trained.SplitColumn)
	}
	if column := sheet.Find(splitNames...); column >= 0 {
		return column
	}
	for _, f := range r.rest {
		if _, ok := columns.ParseSplit(f.Cell(0)); ok && columns.IsSplitColumn(f.Cells(nil)) {
			return f.Column
		}
	}
	return -1
}

// guessLabel takes a column only if nothing speaks for another.
func (r *roles) guessLabel(sheet *table.Sheet, o *Options) error {
	if kind, _ := o.GivenLabelType(); kind != graph.ClassLabel {
		r.label, r.labelReason = r.take(sheet.Find(append([]string{"tags"}, labelNames...)...)), "by its name"
		if r.label == nil {
			return fault.Inputf("%s: which column holds the %s? Name it with --label-column (%s)", sheet.Path, kind, describeColumns(sheet.Table))
		}
		return nil
	}
	if !sheet.Headed && len(r.rest) > 0 {
		last := r.rest[len(r.rest)-1]
		cells := last.Cells(nil)
		// After a separator at the end of each row, only text is sure enough to be the class.
		trailing := len(r.rest) > 1 && len(columns.SamplePresent(cells)) == 0
		if trailing {
			last = r.rest[len(r.rest)-2]
			cells = last.Cells(cells)
		}
		// Where classes are optional, a last column of numbers may well be a feature.
		if holdsClasses(cells) && (!isPlainNumber(cells[0]) || !trailing && !o.Predicting && !o.LabelsOptional) {
			r.label, r.labelReason = r.take(last.Column), "the last column of a table without a header"
			return nil
		}
	}
	var cells []string
	withClasses := func(fields []*columns.Field) []*columns.Field {
		return slices.DeleteFunc(fields, func(f *columns.Field) bool {
			cells = f.Cells(cells)
			return !holdsClasses(cells)
		})
	}
	named := withClasses(slices.DeleteFunc(slices.Clone(r.rest), func(f *columns.Field) bool { return !table.IsNamed(f.Name, labelNames) }))
	if len(named) == 1 {
		r.label, r.labelReason = r.take(named[0].Column), "by its name"
		return nil
	}
	candidates := withClasses(slices.Clone(r.rest))
	switch {
	case len(candidates) == 1 && sheet.Headed && !o.Predicting && !o.LabelsOptional:
		r.label, r.labelReason = r.take(candidates[0].Column), "the only column that could be"
		return nil
	case len(candidates) == 0:
		return fault.Inputf("%s has no column that looks like classes; name the labels with --label-column (%s)",
			sheet.Path, describeColumns(sheet.Table))
	}
	return fault.Inputf("%s: which column holds the class? Name it with --label-column; the candidates are %s",
		sheet.Path, table.ListNames(columns.NamesOf(candidates)))
}

// holdsClasses reports whether cells are a few values that repeat, and neither fractions, lists nor dates.
func holdsClasses(cells []string) bool {
	const fewRows = 10 // too few to expect repeats
	distinct, present := columns.CountValues(cells, maxGuessedClasses)
	if distinct < 2 || distinct > maxGuessedClasses || present > fewRows && 2*distinct > present {
		return false
	}
	return !slices.ContainsFunc(columns.SamplePresent(cells), func(cell string) bool {
		return columns.IsFraction(cell) || columns.IsList(cell) || table.IsDate(cell)
	})
}

// refuseOtherHeader refuses the header of a second table, with some columns named otherwise, among the nodes.
func refuseOtherHeader(ids *columns.Field, index *idIndex) error {
	row := int(index.find(ids.Name))
	if row < 0 || !ids.Sheet.Headed || isPlainNumber(ids.Name) {
		return nil
	}
	for column, name := range ids.Sheet.Names {
		if column != ids.Column && name != "" && !isPlainNumber(name) && ids.Sheet.Cell(row, column) == name {
			return ids.Errorf(row, "begins another header, whose columns differ; give every piece of the table the same ones")
		}
	}
	return nil
}

// findColumn returns the column that a flag names.
func findColumn(t *table.Table, flag, name string) (int, error) {
	column := t.Find(name)
	if column < 0 {
		return 0, fault.Inputf("%s %q: %s has no such column; %s", flag, name, t.Path, describeColumns(t))
	}
	return column, nil
}

func describeColumns(t *table.Table) string {
	if !t.Headed {
		return fmt.Sprintf("it has no header, so its columns are named 1 to %d", len(t.Names))
	}
	return "its columns are " + table.ListNames(t.Names)
}

// findMasks returns the columns that mark a split each, if one of them marks the training nodes.
func findMasks(fields []*columns.Field) []*columns.Field {
	masks := slices.DeleteFunc(slices.Clone(fields), func(f *columns.Field) bool {
		return columns.MaskOf(f.Name) == graph.NoSplit || slices.ContainsFunc(f.Cells(nil), columns.NotBoolean)
	})
	// Alone, is_training may well be about something else.
	if len(masks) < 2 || !slices.ContainsFunc(masks, func(f *columns.Field) bool { return columns.MaskOf(f.Name) == graph.Train }) {
		return nil
	}
	return masks
}
