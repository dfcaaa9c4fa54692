package graphfile

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// gexf writes GEXF 1.2, the version that every reader knows.
type gexf struct {
	out        *bufio.Writer
	attributes []attribute
	ids        []string // escaped; nil when nodes go by their numbers
	edges      int
}

func newGEXF(out *bufio.Writer, attributes []attribute, ids []string) *gexf {
	g := &gexf{out: out, attributes: attributes}
	for _, id := range ids {
		g.ids = append(g.ids, escapeXML(id))
	}
	// XML cannot hold control characters, and two ids could be alike without them.
	if slices.ContainsFunc(g.ids, func(id string) bool { return strings.ContainsRune(id, '\uFFFD') }) {
		g.ids = nil
	}
	return g
}

func escapeXML(value string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder does not fail
	return escaped.String()
}

func (g *gexf) id(number int) string {
	if number < len(g.ids) {
		return g.ids[number]
	}
	return strconv.Itoa(number)
}

func (g *gexf) begin(directed bool) {
	kind := "undirected"
	if directed {
		kind = "directed"
	}
	write(g.out, xml.Header, `<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">`, "\n",
		`<graph mode="static" defaultedgetype="`, kind, "\">\n", `<attributes class="node">`, "\n")
	for _, a := range g.attributes {
		write(g.out, `<attribute id="`, a.name, `" title="`, escapeXML(cmp.Or(a.title, a.name)), `" type="`, string(a.kind), "\"/>\n")
	}
	write(g.out, "</attributes>\n<nodes>\n")
}

func (g *gexf) node(number int, row *runfolder.Prediction) {
	write(g.out, `<node id="`, g.id(number), `" label="`, escapeXML(row.Node), `"><attvalues>`)
	for _, a := range g.attributes {
		if value := a.value(row); value != "" {
			write(g.out, `<attvalue for="`, a.name, `" value="`, escapeXML(value), `"/>`)
		}
	}
	write(g.out, "</attvalues></node>\n")
}

func (g *gexf) beginEdges() { write(g.out, "</nodes>\n<edges>\n") }

func (g *gexf) edge(source, target int32, weight string) {
	write(g.out, `<edge id="`, strconv.Itoa(g.edges), `" source="`, g.id(int(source)), `" target="`, g.id(int(target)))
	if weight != "" {
		write(g.out, `" weight="`, weight)
	}
	write(g.out, "\"/>\n")
	g.edges++
}

func (g *gexf) end() { write(g.out, "</edges>\n</graph>\n</gexf>\n") }
