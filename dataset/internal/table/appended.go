package table

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// appended reads several files as one table, with one of them open at a time.
// Its lines are numbered line·len(files) + file, so that a line tells its file.
type appended struct {
	whole *Table
	files []File
	hints Hints
	parts []*Table // by file, once opened

	first   *Table // the part that gave the names
	current int
	columns []partColumn // of the whole, in the current part; nil when they are the part's own
}

// partColumn says where a part has a column's cells. Without a place, they are all the constant.
type partColumn struct {
	place    int
	constant string
}

// OpenAll reads the rows of some files and folders of parts as one table. Columns are matched by name.
func OpenAll(paths []string, hints Hints) (*Table, error) {
	if hints.Memory != nil {
		return Open(paths[0], hints)
	}
	files, err := Files(paths)
	if err != nil {
		return nil, err
	}
	if len(files) == 1 && files[0].keys == nil {
		return Open(files[0].Path, hints)
	}
	a := &appended{files: files, hints: hints, parts: make([]*Table, len(files)), current: -1}
	a.whole = &Table{Path: strings.Join(paths, " + "), appended: a, next: a.next, closers: []io.Closer{a}}
	err = a.advance()
	if errors.Is(err, io.EOF) {
		err = fault.Inputf("%s %w", a.whole.Path, errNoRows)
	}
	if err != nil {
		a.whole.Close()
		return nil, err
	}
	return a.whole, nil
}

// Close releases the current part, and keeps only what names its lines.
func (a *appended) Close() error {
	if a.current >= 0 && a.current < len(a.parts) && a.parts[a.current] != nil {
		part := a.parts[a.current]
		part.Close()
		part.closers, part.next = nil, nil
	}
	return nil
}

// advance opens the next file that is not empty, or returns io.EOF.
func (a *appended) advance() error {
	_ = a.Close()
	for a.current++; a.current < len(a.files); a.current++ {
		part, err := Open(a.files[a.current].Path, a.hints)
		if errors.Is(err, errNoRows) {
			continue
		} else if err != nil {
			return err
		}
		a.parts[a.current] = part
		if a.first == nil {
			a.adopt(part)
		}
		return a.match(part)
	}
	return io.EOF
}

// adopt gives the whole the layout of its first part.
func (a *appended) adopt(part *Table) {
	w := a.whole
	a.first = part
	w.Headed, w.TitleRows, w.Notation, w.Index = part.Headed, part.TitleRows, part.Notation, part.Index
	w.Names = slices.Clone(part.Names)
	for _, key := range a.files[a.current].keys {
		if !slices.Contains(w.Names, key) {
			w.Names = append(w.Names, key)
		}
	}
	if part.Headed {
		a.hints.Names = slices.Concat(a.hints.Names, part.Names)
	}
	a.hints.likelyBare = !part.Headed
}

// match finds the whole's columns in a part. One without a header has them in the first part's order.
func (a *appended) match(part *Table) error {
	w, file := a.whole, a.files[a.current]
	if err := a.checkLike(part); err != nil {
		return err
	}
	w.Float32 = append(w.Float32, part.Float32...)
	names := part.Names
	if !part.Headed {
		names = a.first.Names
	}
	a.columns = slices.Repeat([]partColumn{{place: -1}}, len(w.Names))
	present, inOrder := make([]bool, len(w.Names)), len(names) == len(w.Names)
	for place, name := range slices.Concat(names, file.keys) {
		column := w.Find(name)
		if name == "" {
			column = slices.Index(w.Names, "")
		}
		switch {
		case place < len(a.first.Names) && place < len(names) && a.first.Names[place] == name:
			column = place
		case column < 0 || present[column] && place < len(names):
			return fault.Inputf("%s has a column %q, and %s has not; appended tables are matched by their columns' names, "+
				"so rename it, or name the file with the most columns first", part.Path, name, a.first.Path)
		}
		if place < len(names) {
			a.columns[column].place, inOrder = place, inOrder && column == place
		} else {
			a.columns[column].constant = file.values[place-len(names)]
		}
		present[column] = true
	}
	if absent := slices.Index(present, false); absent >= 0 {
		w.Lacking = append(w.Lacking, Lack{part.Path, w.Names[absent]})
	}
	if inOrder {
		a.columns = nil
	}
	return nil
}

// checkLike refuses a part that cannot be read as the first one is.
func (a *appended) checkLike(part *Table) error {
	first := a.first
	switch {
	case part.Headed && !first.Headed:
		return fault.Inputf("%s has a header, and %s has none; name a file with a header first", part.Path, first.Path)
	case !part.Headed && len(part.Names) != len(first.Names):
		return fault.Inputf("%s has %d columns and no header, but %s has %d; appended tables need the same columns",
			part.Path, len(part.Names), first.Path, len(first.Names))
	case part.Notation.comma != first.Notation.comma && part.Notation.point != first.Notation.point &&
		part.Notation.comma != part.Notation.point:
		return fault.Inputf("of %s and %s, one has decimal commas and the other decimal points; save them alike",
			first.Path, part.Path)
	}
	return nil
}

func (a *appended) next() (func() (*Block, error), error) {
	for a.current < len(a.files) {
		parse, err := a.parts[a.current].next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
			if err := a.advance(); err != nil {
				return nil, err
			}
			continue
		} else if err != nil {
			return nil, err
		}
		file, columns := a.current, a.columns
		return func() (*Block, error) {
			block, err := parse()
			if err != nil {
				return nil, err
			}
			return a.renumber(rearrange(block, columns), file), nil
		}, nil
	}
	return nil, io.EOF
}

func rearrange(b *Block, columns []partColumn) *Block {
	if columns == nil {
		return b
	}
	w := blockWriter{text: make([]byte, 0, len(b.text))}
	for row := range b.Rows() {
		w.startRow(b.Line(row))
		for _, column := range columns {
			cell := column.constant
			if column.place >= 0 {
				cell = b.Cell(row, column.place)
			}
			w.text = append(w.text, cell...)
			w.endCell()
		}
	}
	return w.finish(len(columns))
}

func (a *appended) renumber(b *Block, file int) *Block {
	lines := make([]int, b.Rows())
	for row := range lines {
		lines[row] = b.Line(row)*len(a.files) + file
	}
	b.lines = lines
	return b
}

func (a *appended) place(line int) string {
	return a.parts[line%len(a.files)].Place(line / len(a.files))
}
