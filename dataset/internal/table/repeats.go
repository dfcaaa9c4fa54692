package table

import (
	"slices"
	"strings"
)

// dropHeaders takes out the rows that repeat the header, as in files joined with cat, and
// refuses a header that has the columns in another order. text is what the block was made of.
func (t *Table) dropHeaders(b *Block, text string) (*Block, error) {
	// A header of numbers alone could not be told from a row.
	worded := slices.IndexFunc(t.Names, isWord)
	if !t.Headed || t.namesAreIDs || worded < 0 || !strings.Contains(text, t.Names[worded]) {
		return b, nil
	}
	names := make(map[string]bool, len(t.Names))
	for _, name := range t.Names {
		names[name] = true
	}
	var repeats []int
	for row := range b.Rows() {
		if !names[withoutMark(b.Cell(row, 0))] || !names[withoutMark(b.Cell(row, worded))] {
			continue
		}
		cells := make([]string, len(t.Names))
		for column := range cells {
			cells[column] = withoutMark(b.Cell(row, column))
		}
		if slices.Equal(cells, t.Names) {
			repeats = append(repeats, row)
		} else if slices.Equal(slices.Sorted(slices.Values(cells)), slices.Sorted(slices.Values(t.Names))) {
			return nil, t.Errorf(b.Line(row), "%.80q is the header again, with its columns in another order; "+
				"give every piece of the table the same order", strings.Join(cells, string(t.delimiter)))
		}
	}
	if repeats == nil {
		return b, nil
	}
	t.repeatedHeaders.Add(int64(len(repeats)))
	return b.without(repeats, len(t.Names)), nil
}

// RepeatedHeaders counts the rows that a Scan skipped because they repeat the header.
func (t *Table) RepeatedHeaders() int {
	count := int(t.repeatedHeaders.Load())
	if t.appended != nil {
		for _, part := range t.appended.parts {
			if part != nil {
				count += part.RepeatedHeaders()
			}
		}
	}
	return count
}

func isWord(name string) bool {
	_, numeric := Plain(name)
	return name != "" && !numeric
}

// withoutMark takes off the byte order mark that began a joined file, and the quotes that it hid from the parser.
func withoutMark(cell string) string {
	if rest, marked := strings.CutPrefix(cell, "\ufeff"); marked {
		return strings.Trim(rest, `"`)
	}
	return cell
}

// without returns a copy that lacks some rows, which are in order.
func (b *Block) without(rows []int, width int) *Block {
	var w blockWriter
	for row := range b.Rows() {
		if len(rows) > 0 && rows[0] == row {
			rows = rows[1:]
			continue
		}
		w.startRow(b.Line(row))
		for column := range width {
			w.text = append(w.text, b.Cell(row, column)...)
			w.endCell()
		}
	}
	return w.finish(width)
}
