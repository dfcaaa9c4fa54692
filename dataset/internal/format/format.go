// Package format tells by a file's first bytes that it is not a table of text,
// so that it reaches its own reader or a message that names it.
package format

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// HeadBytes of a file are enough to tell its format.
const HeadBytes = 1 << 16

// Format is a kind of file. The zero value is any other kind, such as a table of text.
type Format struct {
	name   string // reads on from "is"
	wayOut string // for a file given to a flag that does not read it
}

const (
	asDataset = "pass it with --dataset, in place of --nodes and --edges"
	asTables  = "save its nodes and its edges as CSV or Parquet, and pass those with --nodes and --edges"
	asArrays  = "save its arrays with numpy.savez(\"graph.npz\", edge_index=…, x=…, y=…) and pass that with --dataset"
	unpack    = "unpack it first; Kerf reads only gzip and zstd in place"
)

// The formats that some flag reads.
var (
	GraphML      = Format{"a GraphML file", asDataset}
	GEXF         = Format{"a GEXF file", asDataset}
	GML          = Format{"a GML file", asDataset}
	MatrixMarket = Format{"a Matrix Market file", "pass it alone with --edges or --dataset if it is the graph, or with --features"}
	NPZ          = Format{"an .npz file", "pass it with --dataset, or alone with --edges or --features if it is a sparse matrix of SciPy's"}
	NPY          = Format{"a NumPy array", "pass features with --features; otherwise " + asArrays}
	Parquet      = Format{"a Parquet table", "pass it, not compressed again, with --nodes, --edges or --features"}
	Zip          = Format{"a zip archive", "unpack it, and pass its tables with --nodes and --edges"}
	JSON         = Format{"JSON", "save its records as CSV or Parquet; for a graph of networkx's, use write_graphml and --dataset"}
)

// signature is a pattern for the start of a format's files. Each byte counts as the character of its value.
type signature struct {
	pattern string
	format  Format
}

const (
	zipMember  = `^PK\x03\x04.{26}[ -~]*`
	xmlProlog  = `^\s*(<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>\[]*(\[.*?\]\s*)?>\s*)*`
	gmlProlog  = `^\s*(#[^\n]*\n\s*|[A-Za-z]\w*\s+("[^"]*"|[\d.]+)\s+)*`
	jsonObject = `\{\s*"[^"\n]*"\s*:`
)

// The first signature that matches counts.
var signatures = []signature{
	{xmlProlog + `<(\w+:)?graphml[\s>]`, GraphML},
	{xmlProlog + `<(\w+:)?gexf[\s>]`, GEXF},
	{gmlProlog + `graph\s*\[\s*[A-Za-z#\]]`, GML},
	{`^(?i)%%?MatrixMarket\s`, MatrixMarket},
	{`^\x93NUMPY`, NPY},
	{`^PAR1[\x00-\x08\x15]`, Parquet},
	{zipMember + `data\.pkl`, Format{"a PyTorch file, which only Python can load", "load it with torch.load, then " + asArrays}},
	{zipMember + `\.npy`, NPZ},
	{
		zipMember + `(\[Content_Types\]\.xml|_rels/|xl/|docProps/|mimetype)|^\xd0\xcf\x11\xe0`,
		Format{"a spreadsheet", "save each sheet as CSV UTF-8, and pass those with --nodes and --edges"},
	},
	{zipMember + `(Project_xml|Workspace_\d)`, Format{"a Gephi project", "export the graph as GEXF, and pass that with --dataset"}},
	{`^PK\x03\x04`, Zip},
	{
		`^SQLite format 3\x00`,
		Format{"an SQLite database", `export each table, as in sqlite3 -header -csv FILE "select * from edges" > edges.csv`},
	},
	{`^.{8}DUCK[^\n]\x00`, Format{"a DuckDB database", "export each table, as in COPY edges TO 'edges.parquet'"}},
	{
		`^\x80[\x02-\x05]`,
		Format{"a Python pickle, as older PyTorch files are too", "load it in Python, then " + asArrays + ", or " + asTables},
	},
	{`^\x3f\xa1\xb4\x46\xf0\x4f\x2e\xdd`, Format{"a DGL file", "load it with dgl.load_graphs, then " + asArrays}},
	{`^MATLAB \d\.\d MAT-file`, Format{"a MATLAB file", "load it with scipy.io.loadmat, then " + asArrays}},
	{`^\x89HDF\r\n`, Format{"an HDF5 file", asArrays + ", or " + asTables}},
	{`^(RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03])`, Format{"a file of R's", asTables}},
	{`^(ARROW1\x00|FEA1\x00)`, Format{"an Arrow (Feather) file", "save it as Parquet"}},
	{`^Obj\x01`, Format{"an Avro file", "save it as Parquet"}},
	{`^ORC[\x00-\x08\x11]`, Format{"an ORC file", "save it as Parquet"}},
	{`^BZh\d1AY&SY`, Format{"compressed with bzip2", unpack}},
	{`^\xfd7zXZ\x00`, Format{"compressed with xz", unpack}},
	{`^(7z\xbc\xaf|Rar!\x1a)`, Format{"a 7z or RAR archive", unpack}},
	{`^.{257}ustar(\x00|  \x00)`, Format{"a tar archive", "unpack it first"}},
	{`^version https://git-lfs`, Format{"a Git LFS pointer", "fetch the file itself with git lfs pull"}},
	{xmlProlog + `(?i)<(html|head|body)[\s>]`, Format{"a web page", "download the data itself, often behind a link named Raw"}},
	{`^\s*<\?xml\s`, Format{"XML, but neither GraphML nor GEXF", asTables}},
	{
		`^\s*(%[^\n]*\n\s*)*(?i)\*(network|vertices)\s`,
		Format{"a Pajek file", "convert it, as in networkx.write_graphml(networkx.read_pajek(FILE), \"graph.graphml\"), " +
			"and pass that with --dataset"},
	},
	{
		`^\s*((//|#)[^\n]*\n\s*|/\*.*?\*/\s*)*(strict\s+)?(di)?graph(\s+(\w+|"[^"\n]*"))?\s*\{`,
		Format{"a Graphviz DOT file", "convert it with gv2gml, and pass that with --dataset"},
	},
	{
		`^(\w+(::\w+)+\r?\n)?(\d+::[\w.]+(::[^\n]*)?\r?\n){2}`,
		Format{`separated by "::"`, `put tabs in their place, as in perl -pe 's/::/\t/g' FILE > table.tsv`},
	},
	{`^nodedef>`, Format{"a GDF file", "export it from Gephi as GEXF, and pass that with --dataset"}},
	{
		`^\s*` + jsonObject + `[^\n]*\}\s*\n\s*\{`,
		Format{"JSON lines", "save it as CSV or Parquet, as in pandas.read_json(FILE, lines=True).to_parquet(\"table.parquet\")"},
	},
	{`^\s*(\[\s*)?` + jsonObject, JSON},
}

var patterns = sync.OnceValue(func() []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(signatures))
	for i, s := range signatures {
		compiled[i] = regexp.MustCompile("(?s)" + s.pattern)
	}
	return compiled
})

// Of returns the format of the file that starts with head, once decompressed.
func Of(head []byte) Format {
	head = head[:min(len(head), HeadBytes)]
	for i, pattern := range patterns() {
		if pattern.MatchReader(byteRunes{bytes.NewReader(head)}) {
			return signatures[i].format
		}
	}
	return Format{}
}

// byteRunes lets a pattern match bytes that are not UTF-8.
type byteRunes struct{ *bytes.Reader }

func (r byteRunes) ReadRune() (rune, int, error) {
	b, err := r.ReadByte()
	return rune(b), 1, err
}

// Refuse returns the error for a file of this format where it cannot be read, and nil for the zero Format.
func (f Format) Refuse(path string) error {
	if f == (Format{}) {
		return nil
	}
	return fault.Inputf("%s is %s; %s", path, f.name, f.wayOut)
}
