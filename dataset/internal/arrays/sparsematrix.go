package arrays

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Sparse is the non-zero entries of a Matrix Market file or of SciPy's .npz, in the file's order.
type Sparse struct {
	Path       string
	Rows, Cols int
	entries    []matrixEntry
	valued     bool   // otherwise every value is 1
	symmetric  bool   // an entry stands for its mirror image too
	First      int    // the number that the format gives the first row
	unit       string // what an entry's place counts
}

type matrixEntry struct {
	row, col, place int32
	value           float32
}

// maxEntries leaves room for the mirror image of a symmetric matrix.
const maxEntries = MaxEdges / 2

// spareRows is how many more rows than entries a matrix may have, so that a few bytes cannot claim all memory.
const spareRows = 1 << 20

// checkSize refuses a matrix before memory is set aside for it.
func (m *Sparse) checkSize(entries int) error {
	switch longest := max(m.Rows, m.Cols); {
	case m.Rows <= 0 || m.Cols <= 0 || entries < 0:
		return fault.Inputf("%s has the impossible size %d × %d with %d entries", m.Path, m.Rows, m.Cols, entries)
	case longest > MaxNodes || entries > maxEntries:
		return fault.Inputf("%s has the size %d × %d with %d entries; the limits are %d nodes and %d edges",
			m.Path, m.Rows, m.Cols, entries, MaxNodes, maxEntries)
	case longest-spareRows > 2*entries:
		return fault.Inputf("%s has the size %d × %d but only %d entries, which leaves more than the limit of %d nodes without any; "+
			"save the entries as a table of edges", m.Path, m.Rows, m.Cols, entries, spareRows)
	}
	return nil
}

// add leaves out a stored zero, which is no edge.
func (m *Sparse) add(entry matrixEntry) {
	if entry.value != 0 {
		m.entries = append(m.entries, entry)
	}
}

// Mirror lists the entries that a symmetric matrix leaves out.
func (m *Sparse) Mirror() {
	for _, e := range m.entries {
		if m.symmetric && e.row != e.col {
			m.entries = append(m.entries, matrixEntry{e.col, e.row, e.place, e.value})
		}
	}
	m.symmetric = false
}

// features returns the matrix with a row per node.
func (m *Sparse) features() (graph.Features, error) {
	if err := CheckLimit("features", m.Cols, MaxFeatures); err != nil {
		return graph.Features{}, fmt.Errorf("%s: %w", m.Path, err)
	}
	m.Mirror()
	f := graph.Features{Rows: m.Rows, Cols: m.Cols, Offsets: make([]int32, m.Rows+1)}
	for _, e := range m.entries {
		if notFinite(e.value) {
			return f, fault.Inputf("%s %s %d: the value is %v; features must be finite in float32", m.Path, m.unit, e.place, e.value)
		}
		f.Offsets[e.row+1]++
	}
	next := accumulate(f.Offsets)
	f.Columns, f.Values = make([]int32, len(m.entries)), make([]float32, len(m.entries))
	for _, e := range m.entries {
		f.Columns[next[e.row]], f.Values[next[e.row]] = e.col, e.value
		next[e.row]++
	}
	return Tidy(f), nil
}

// holdsSciPy reports whether an .npz was written by scipy.sparse.save_npz.
func holdsSciPy(archive *npy.Archive) bool {
	return !slices.ContainsFunc([]string{"format", "shape", "data"}, func(key string) bool { return archive.Find(key) == "" })
}

// readSciPy reads compressed rows, compressed columns or coordinates.
func readSciPy(archive *npy.Archive) (*Sparse, error) {
	m := &Sparse{Path: archive.Path, valued: true, unit: "entry"}
	layout, data := archive.Open("format"), archive.Open("data")
	if !layout.Text() || layout.Len != 1 {
		return nil, layout.WrongShape("one word, such as csr")
	}
	name, err := layout.Strings()
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"csr", "csc", "coo"}, name[0]) {
		return nil, fault.Inputf("%s is a sparse matrix in SciPy's format %.20q; save matrix.tocsr() instead", m.Path, name[0])
	}
	if m.Rows, m.Cols, err = ReadShape(archive.Open("shape")); err != nil {
		return nil, err
	}
	if err := cmp.Or(data.Err, m.checkSize(data.Len)); err != nil {
		return nil, err
	}
	var at Edges // the entries' rows as sources, and their columns as targets
	switch name[0] {
	case "csr":
		at, err = ReadCompressedEdges(archive, "", m.Rows, m.Cols)
	case "csc":
		at, err = ReadCompressedEdges(archive, "", m.Cols, m.Rows)
		at.Sources, at.Targets = at.Targets, at.Sources
	default:
		at, err = readCoordinates(archive, m.Rows, m.Cols)
	}
	if err != nil {
		return nil, err
	}
	if len(at.Sources) != data.Len || len(at.Targets) != data.Len {
		return nil, data.WrongShape("as long as the indices")
	}
	values := make([]float32, data.Len)
	if err := data.Float32s(values); err != nil {
		return nil, err
	}
	m.entries = make([]matrixEntry, 0, len(values))
	for i, value := range values {
		m.add(matrixEntry{at.Sources[i], at.Targets[i], int32(i), value})
	}
	return m, nil
}

// ReadShape reads the two extents of a sparse matrix.
func ReadShape(a *npy.Array) (rows, cols int, err error) {
	if a.Len != 2 {
		return 0, 0, a.WrongShape("[2]")
	}
	shape, err := ReadIndices(a, MaxNodes+1)
	if err != nil {
		return 0, 0, err
	}
	return int(shape[0]), int(shape[1]), nil
}

// ReadCompressedEdges returns an edge from the row to the column of each entry of the arrays whose keys have a prefix.
func ReadCompressedEdges(archive *npy.Archive, prefix string, rows, cols int) (Edges, error) {
	matrix, err := ReadCompressed(func(key string) *npy.Array { return archive.Open(prefix + key) }, rows, cols, false)
	if err != nil {
		return Edges{}, err
	}
	entries := graph.Adjacency{Offsets: matrix.Offsets, Sources: matrix.Columns}
	return Edges{Sources: entries.Targets(), Targets: matrix.Columns}, nil
}

func readCoordinates(archive *npy.Archive, rows, cols int) (Edges, error) {
	sources, rowErr := ReadIndices(archive.Open("row"), rows)
	targets, colErr := ReadIndices(archive.Open("col"), cols)
	return Edges{Sources: sources, Targets: targets}, cmp.Or(rowErr, colErr)
}

// The columns of a matrix as a table of edges.
const (
	RowColumn    = "row"
	ColumnColumn = "column"
	valueColumn  = "value"
)

// EdgeTable has a row for each entry.
func (m *Sparse) EdgeTable(rowIDs, columnIDs []string) *table.Memory {
	names := []string{RowColumn, ColumnColumn}
	if m.valued {
		names = append(names, valueColumn)
	}
	return &table.Memory{Names: names, Rows: len(m.entries), Unit: m.unit, Fill: func(row int, cells []string) int {
		entry := m.entries[row]
		cells[0], cells[1] = rowIDs[entry.row], columnIDs[entry.col]
		if m.valued {
			cells[2] = strconv.FormatFloat(float64(entry.value), 'g', -1, 32)
		}
		return int(entry.place)
	}}
}
