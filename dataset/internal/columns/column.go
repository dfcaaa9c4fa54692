package columns

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kerf-gnn/kerf/dataset/internal/arrays"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Kind is a way of turning a cell into features.
type Kind string

// The kinds of column.
const (
	KindNumber   Kind = "number"
	KindDate     Kind = "date"     // days since 1970, then as a number
	KindBoolean  Kind = "boolean"  // one-hot: false, true
	KindCategory Kind = "category" // one-hot; all zeros when missing or unseen
	KindHashed   Kind = "hashed"   // one-hot by the text's hash
	KindWords    Kind = "words"    // a feature for the hash of each word
	KindSet      Kind = "set"      // a feature for each item: its place among the Categories or, without any, its hash
	KindList     Kind = "list"     // a list of Width numbers, as they are
	KindMatrix   Kind = "matrix"   // the node's row of an .npy
	KindIndices  Kind = "indices"  // ones at the indices that a JSON file lists
	KindRandom   Kind = "random"   // a fixed random vector for each id
)

// MatrixName stands for an .npy or JSON file among the names of columns.
const MatrixName = "features"

// Column turns the cells of one column into Width features.
type Column struct {
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	Width int    `json:"width"`

	// A number or date x becomes (x − Mean) / Deviation, after x = sign(x)·ln(1+|x|)
	// if Log. A Deviation of 0 stands for 1. A missing one becomes 0, and sets
	// the second feature, if there is one, to 1.
	Log       bool    `json:"log,omitempty"`
	Mean      float64 `json:"mean,omitempty"`
	Deviation float64 `json:"deviation,omitempty"`
	// DateOrder is "day-first" or "month-first", for a table that leaves it open.
	DateOrder string `json:"date_order,omitempty"`

	Categories []string `json:"categories,omitempty"` // composed (NFC), in byte order
	// Separator lies between the items of a set that has no brackets.
	Separator string `json:"separator,omitempty"`

	// A hashed column's cells are first spelt as in training. Format is that of its whole
	// numbers, such as "0", "0.0" or "00000", and Gap the word that it had for an empty cell.
	Format string `json:"format,omitempty"`
	Gap    string `json:"gap,omitempty"`
}

func (c *Column) verbatim() bool {
	if c.Kind == KindNumber {
		return c.Width == 1 && !c.Log && c.Mean == 0 && c.Deviation == 0
	}
	return c.Kind == KindList || c.FromFile()
}

// FromFile reports whether the features come from an .npy or JSON file, not from a table.
func (c *Column) FromFile() bool { return c.Kind == KindMatrix || c.Kind == KindIndices }

func (c *Column) valid() bool {
	switch c.Kind {
	case KindNumber, KindDate:
		return c.Width == 1 || c.Width == 2
	case KindBoolean:
		return c.Width == 2
	case KindCategory:
		return c.Width == len(c.Categories) && slices.IsSorted(c.Categories)
	case KindSet:
		hashed := c.Categories == nil && c.Width == maxItems
		return slices.Contains(setSeparators, c.Separator) && (hashed || c.Width == len(c.Categories) && c.Width > 0)
	case KindHashed, KindWords, KindList, KindMatrix, KindIndices, KindRandom:
		return c.Width > 0 && c.Width <= arrays.MaxFeatures
	}
	return false
}

// coder applies a Column to the cells of one file.
type coder struct {
	*Column
	first      int // the first of its features
	notation   table.Notation
	order      table.DateOrder
	categories categoryIndex
	unseen     atomic.Int64 // cells and indices that training did not know
}

// findOrder lets a file's own dates overrule the order that training saw.
func (c *coder) findOrder(cells []string) {
	if c.Kind != KindDate {
		return
	}
	c.order = cmp.Or(table.FindDateOrder(cells), table.DateOrder(c.DateOrder))
}

// checkGrouping returns a cell of a number column that is probably not the number that it reads as.
func (c *coder) checkGrouping(cells []string) (node int, err error) {
	if c.Kind != KindNumber {
		return -1, nil
	}
	return c.notation.CheckGrouping(cells)
}

// number reads a cell of a number or date column; NaN if it is missing.
func (c *coder) number(cell string) (value float64, err error) {
	if c.Kind == KindDate {
		value, err = c.order.Days(cell)
	} else {
		value, err = c.notation.Number(cell)
	}
	if err != nil && table.Missing(cell) {
		return math.NaN(), nil
	}
	return value, err
}

// put adds a feature to the unfinished last row of a sparse matrix.
func (c *coder) put(row *graph.Features, feature int, value float32) {
	if value != 0 {
		row.Columns, row.Values = append(row.Columns, int32(c.first+feature)), append(row.Values, value)
	}
}

var errNotBoolean = errors.New("is neither true nor false")

// encode adds a cell's features to row. Its error reads on from the quoted cell.
func (c *coder) encode(row *graph.Features, cell string) error {
	switch c.Kind {
	case KindNumber, KindDate:
		return c.encodeNumber(row, cell)
	case KindBoolean:
		if truth, ok := ParseBoolean(cell); ok {
			c.put(row, truth, 1)
		} else if !table.Missing(cell) {
			return errNotBoolean
		}
	case KindCategory:
		if at, ok := c.categories.find(cell); ok {
			c.put(row, at, 1)
		} else if !table.Missing(cell) {
			c.unseen.Add(1)
		}
	case KindHashed:
		c.encodeHashed(row, cell)
	case KindWords:
		c.encodeWords(row, cell)
	case KindSet:
		c.encodeSet(row, cell)
	case KindRandom:
		c.encodeID(row, cell)
	case KindIndices:
		return c.encodeIndices(row, cell)
	default:
		return c.encodeList(row, cell)
	}
	return nil
}

func (c *coder) encodeHashed(row *graph.Features, cell string) {
	if cell == "" || c.Format != "" && table.Missing(cell) {
		cell = c.Gap
	}
	if cell != "" {
		c.put(row, int(c.hash(numberFormat(c.Format).apply(cell))), 1)
	}
}

func (c *coder) encodeNumber(row *graph.Features, cell string) error {
	value, err := c.number(cell)
	if err != nil {
		return err
	}
	if math.IsNaN(value) {
		if c.Width == 2 {
			c.put(row, 1, 1)
		}
		return nil
	}
	if c.Log {
		value = signedLog(value)
	}
	value -= c.Mean
	if c.Deviation != 0 {
		value /= c.Deviation
	}
	if math.Abs(value) > math.MaxFloat32 {
		return table.ErrNotFinite
	}
	c.put(row, 0, float32(value))
	return nil
}

// encodeID draws uniformly from −√3 to √3, which has a variance of 1.
func (c *coder) encodeID(row *graph.Features, id string) {
	key := TextKey(0, id)
	for i := range c.Width {
		c.put(row, i, float32(float64(int32(key.Of(int32(i))))*(math.Sqrt(3)/(1<<31))))
	}
}

func signedLog(x float64) float64 { return math.Copysign(math.Log1p(math.Abs(x)), x) }

func (c *coder) encodeList(row *graph.Features, cell string) error {
	if table.Missing(cell) {
		return nil
	}
	length, err := table.List(cell, func(i int, value float64) {
		if i < c.Width {
			c.put(row, i, float32(value))
		}
	})
	if err == nil && length != c.Width {
		return fmt.Errorf("has %d numbers instead of %d; give every list the same length, or leave the column out of training "+
			"with --ignore-columns", length, c.Width)
	}
	return err
}

var errNotIndices = fmt.Errorf("is not a list of feature indices, which are whole numbers within the limits of 0 and %d",
	arrays.MaxFeatures-1)

// ParseIndices returns a list's distinct indices in order, and how many it lists.
func ParseIndices(cell string) (indices []int32, listed int, err error) {
	indices = []int32{}
	listed, err = table.List(cell, func(_ int, index float64) {
		if index >= 0 && index < arrays.MaxFeatures && index == math.Trunc(index) {
			indices = append(indices, int32(index))
		}
	})
	if err != nil || listed != len(indices) || !strings.ContainsAny(cell, "[{") {
		return nil, 0, errNotIndices
	}
	slices.Sort(indices)
	return slices.Compact(indices), listed, nil
}

func (c *coder) encodeIndices(row *graph.Features, cell string) error {
	if table.Missing(cell) {
		return nil
	}
	indices, _, err := ParseIndices(cell)
	for _, index := range indices {
		if int(index) < c.Width {
			c.put(row, int(index), 1)
		}
	}
	return err
}

// copyRow adds a row of an .npy or JSON file's matrix.
func (c *coder) copyRow(row, matrix *graph.Features, node int) {
	columns, values := matrix.Row(node)
	for i, value := range values {
		if columns != nil {
			i = int(columns[i])
		}
		if i < c.Width {
			c.put(row, i, value)
		} else {
			c.unseen.Add(1)
		}
	}
}

// ParseBoolean returns 1 for true and 0 for false.
func ParseBoolean(cell string) (truth int, ok bool) {
	switch cell {
	case "True", "TRUE", "true":
		return 1, true
	case "False", "FALSE", "false":
		return 0, true
	}
	switch strings.ToLower(cell) {
	case "true", "yes", "t", "y", "1", "1.0":
		return 1, true
	case "false", "no", "f", "n", "0", "0.0":
		return 0, true
	}
	return 0, false
}
