package dataset

import (
	"fmt"
	"slices"

	"github.com/kerf-gnn/kerf/dataset/internal/npy"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// sparseMatrix is the non-zero entries of a Matrix Market file or of SciPy's .npz, in the file's order.
type sparseMatrix struct {
	path       string
	rows, cols int
	entries    []matrixEntry
	valued     bool   // otherwise every value is 1
	symmetric  bool   // an entry stands for its mirror image too
	first      int    // the number that the format gives the first row
	unit       string // what an entry's place counts
}

type matrixEntry struct {
	row, col, place int32
	value           float32
}

// spareRows is how many more rows than entries a matrix may have, so that a few bytes cannot claim all memory.
const spareRows = 1 << 20

// checkSize refuses a matrix before memory is set aside for it.
func (m *sparseMatrix) checkSize(entries int) error {
	switch longest := max(m.rows, m.cols); {
	case m.rows <= 0 || m.cols <= 0 || entries < 0:
		return fault.Inputf("%s has the impossible size %d × %d with %d entries", m.path, m.rows, m.cols, entries)
	case longest > MaxNodes || entries > MaxEdges:
		return fault.Inputf("%s has the size %d × %d with %d entries; the limits are %d nodes and %d edges",
			m.path, m.rows, m.cols, entries, MaxNodes, MaxEdges)
	case longest-spareRows > 2*entries:
		return fault.Inputf("%s has the size %d × %d but only %d entries, which leaves more than the limit of %d nodes without any; "+
			"save the entries as a table of edges", m.path, m.rows, m.cols, entries, spareRows)
	}
	return nil
}

// add leaves out a stored zero, which is no edge.
func (m *sparseMatrix) add(entry matrixEntry) {
	if entry.value != 0 {
		m.entries = append(m.entries, entry)
	}
}

// mirror lists the entries that a symmetric matrix leaves out.
func (m *sparseMatrix) mirror() {
	for _, e := range m.entries {
		if m.symmetric && e.row != e.col {
			m.entries = append(m.entries, matrixEntry{e.col, e.row, e.place, e.value})
		}
	}
	m.symmetric = false
}

// features returns the matrix with a row per node.
func (m *sparseMatrix) features() (Features, error) {
	if err := checkLimit("features", m.cols, MaxFeatures); err != nil {
		return Features{}, fmt.Errorf("%s: %w", m.path, err)
	}
	m.mirror()
	f := Features{Rows: m.rows, Cols: m.cols, Offsets: make([]int32, m.rows+1)}
	for _, e := range m.entries {
		if notFinite(e.value) {
			return f, fault.Inputf("%s %s %d: the value is %v; features must be finite in float32", m.path, m.unit, e.place, e.value)
		}
		f.Offsets[e.row+1]++
	}
	next := accumulate(f.Offsets)
	f.Columns, f.Values = make([]int32, len(m.entries)), make([]float32, len(m.entries))
	for _, e := range m.entries {
		f.Columns[next[e.row]], f.Values[next[e.row]] = e.col, e.value
		next[e.row]++
	}
	return tidy(f), nil
}

// holdsSciPy reports whether an .npz was written by scipy.sparse.save_npz.
func holdsSciPy(archive *npy.Archive) bool {
	return !slices.ContainsFunc([]string{"format", "shape", "data"}, func(key string) bool { return archive.Find(key) == "" })
}

// readSciPy reads compressed rows, compressed columns or coordinates.
func readSciPy(archive *npy.Archive) (*sparseMatrix, error) {
	m := &sparseMatrix{path: archive.Path, valued: true, unit: "entry"}
	layout, err := archive.Open("format")
	if err != nil {
		return nil, err
	}
	if !layout.Text() || layout.Len != 1 {
		return nil, layout.WrongShape("one word, such as csr")
	}
	name, err := layout.Strings()
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"csr", "csc", "coo"}, name[0]) {
		return nil, fault.Inputf("%s is a sparse matrix in SciPy's format %.20q; save matrix.tocsr() instead", m.path, name[0])
	}
	if m.rows, m.cols, err = readShape(archive, "shape"); err != nil {
		return nil, err
	}
	data, err := archive.Open("data")
	if err != nil {
		return nil, err
	}
	if err := m.checkSize(data.Len); err != nil {
		return nil, err
	}
	var at Edges // the entries' rows as sources, and their columns as targets
	switch name[0] {
	case "csr":
		at, err = readCompressedEdges(archive, "", m.rows, m.cols)
	case "csc":
		at, err = readCompressedEdges(archive, "", m.cols, m.rows)
		at.Sources, at.Targets = at.Targets, at.Sources
	default:
		at, err = readCoordinates(archive, m.rows, m.cols)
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

// readShape reads the two extents of a sparse matrix.
func readShape(archive *npy.Archive, key string) (rows, cols int, err error) {
	a, err := archive.Open(key)
	if err != nil {
		return 0, 0, err
	}
	if a.Len != 2 {
		return 0, 0, a.WrongShape("[2]")
	}
	shape, err := readIndices(a, MaxNodes+1)
	if err != nil {
		return 0, 0, err
	}
	return int(shape[0]), int(shape[1]), nil
}

// readCompressedEdges returns an edge from the row to the column of each entry of the arrays whose keys have a prefix.
func readCompressedEdges(archive *npy.Archive, prefix string, rows, cols int) (Edges, error) {
	matrix, err := readCompressed(func(key string) (*npy.Array, error) { return archive.Open(prefix + key) }, rows, cols, false)
	if err != nil {
		return Edges{}, err
	}
	edges := Edges{Sources: make([]int32, len(matrix.Columns)), Targets: matrix.Columns}
	for row := range rows {
		for i := matrix.Offsets[row]; i < matrix.Offsets[row+1]; i++ {
			edges.Sources[i] = int32(row)
		}
	}
	return edges, nil
}

func readCoordinates(archive *npy.Archive, rows, cols int) (at Edges, err error) {
	read := func(key string, limit int) ([]int32, error) {
		a, err := archive.Open(key)
		if err != nil {
			return nil, err
		}
		return readIndices(a, limit)
	}
	if at.Sources, err = read("row", rows); err != nil {
		return at, err
	}
	at.Targets, err = read("col", cols)
	return at, err
}
