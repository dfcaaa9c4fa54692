// Package table reads CSV, TSV, white-space and Parquet files as named columns
// of text, on every core, and turns cells into numbers and dates.
package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Table is an open file of rows, which can be scanned once.
type Table struct {
	Path string
	// Names are the header's cells. Without a header they are the positions, from 1.
	Names  []string
	Headed bool
	// TitleRows counts the rows above the header, other than comments.
	TitleRows int
	Notation  Notation
	// Index names the column that was a pandas data frame's index, if the file says so.
	Index string
	// Lacking lists the appended files without some column of the first. It is complete after a Scan.
	Lacking []Lack
	// Float32 names the columns that a file stores as such. It is complete after a Scan.
	Float32 []string

	appended      *appended      // nil for one file
	exact, folded map[string]int // columns by name, made by the first Find

	repeatedHeaders atomic.Int64
	ragged          string // Hints.Ragged, if it applies
	namesAreIDs     bool   // a row like the header is an edge

	delimiter byte   // 0 unless the table is text
	unit      string // what a place in a Memory's file counts
	// next returns the work of making the next block, or io.EOF.
	next    func() (func() (*Block, error), error)
	closers []io.Closer
}

// Lack is a file, and the first column that it does not have.
type Lack struct{ Path, Column string }

// Close releases the file.
func (t *Table) Close() {
	for _, closer := range t.closers {
		closer.Close()
	}
}

// Place names a line of the file for a message.
func (t *Table) Place(line int) string {
	if t.appended != nil {
		return t.appended.place(line)
	}
	if t.delimiter == 0 {
		return fmt.Sprintf("%s %s %d", t.Path, cmp.Or(t.unit, "row"), line)
	}
	return fmt.Sprintf("%s line %d", t.Path, line)
}

// Errorf returns an error that blames a line of the file.
func (t *Table) Errorf(line int, format string, args ...any) error {
	return fault.Inputf("%s: %s", t.Place(line), fmt.Sprintf(format, args...))
}

// Find returns the column with the first of some names that any has, or -1. An
// exact match beats one that differs in letter case or punctuation.
func (t *Table) Find(names ...string) int {
	if t.exact == nil {
		t.exact, t.folded = map[string]int{}, map[string]int{}
		for column, name := range slices.Backward(t.Names) {
			t.exact[name], t.folded[Fold(name)] = column, column
		}
		delete(t.exact, "")
		delete(t.folded, "")
	}
	for _, name := range names {
		if column, ok := t.exact[name]; ok {
			return column
		}
		if column, ok := t.folded[Fold(name)]; ok {
			return column
		}
	}
	return -1
}

// Fold reduces a name to its letters and digits, in lower case.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(name))
}

// Peek returns the first block, which a Scan will see all the same.
func (t *Table) Peek() (*Block, error) {
	rest, block := t.next, &Block{}
	parse, err := rest()
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return block, nil
	} else if err != nil {
		return nil, err
	}
	block, err = parse()
	t.next = func() (func() (*Block, error), error) {
		t.next = rest
		return func() (*Block, error) { return block, err }, nil
	}
	return block, err
}

// Scan calls convert on the table's blocks, several at a time, and collect on
// the results in the file's order. It returns the error that comes first in the file.
func Scan[T any](ctx context.Context, t *Table, convert func(*Block) (T, error), collect func(T) error) error {
	type result struct {
		value T
		err   error
	}
	ctx, stop := context.WithCancel(ctx)
	pending := make(chan chan result, 2*runtime.GOMAXPROCS(0))
	defer func() {
		stop()
		for done := range pending {
			<-done
		}
	}()
	go func() {
		defer close(pending)
		for ctx.Err() == nil {
			parse, err := t.next()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
				return
			}
			done := make(chan result, 1)
			pending <- done
			if err != nil {
				done <- result{err: err}
				return
			}
			go func() {
				var r result
				var block *Block
				if block, r.err = parse(); r.err == nil {
					r.value, r.err = convert(block)
				}
				done <- r
			}()
		}
	}()
	for done := range pending {
		r := <-done
		if r.err == nil {
			r.err = collect(r.value)
		}
		if r.err != nil {
			return r.err
		}
	}
	return ctx.Err()
}
