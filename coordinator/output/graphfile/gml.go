package graphfile

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// gml writes GML. A node's id is its number, and its label the user's id.
type gml struct {
	out        *bufio.Writer
	attributes []attribute
}

// quoteGML returns a string literal. GML is printable ASCII; any other
// character is written as an entity.
func quoteGML(value string) string {
	var quoted strings.Builder
	for _, r := range value {
		if r < ' ' || r > '~' || r == '"' || r == '&' || r == '\\' {
			fmt.Fprintf(&quoted, "&#%d;", r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

func (g *gml) begin(directed bool) {
	flag := "0"
	if directed {
		flag = "1"
	}
	write(g.out, "graph [\n  directed ", flag, "\n")
}

func (g *gml) node(number int, row *runfolder.Prediction) {
	write(g.out, "  node [ id ", strconv.Itoa(number), " label ", quoteGML(row.ID()))
	for _, a := range g.attributes {
		value := a.value(row)
		if value == "" {
			continue
		}
		if a.kind == text {
			value = quoteGML(value)
		}
		write(g.out, " ", a.name, " ", value)
	}
	write(g.out, " ]\n")
}

func (g *gml) beginEdges() {}

func (g *gml) edge(source, target int32, weight string) {
	write(g.out, "  edge [ source ", strconv.Itoa(int(source)), " target ", strconv.Itoa(int(target)))
	if weight != "" {
		write(g.out, " weight ", weight)
	}
	write(g.out, " ]\n")
}

func (g *gml) end() { write(g.out, "]\n") }
