package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// gml parses the Graph Modelling Language (Himsolt, 1997): lists of keys, each with a number, a string or a list.
type gml struct {
	gmlScanner
	graph *Graph
	depth int
}

// listMarker is what networkx writes before the only entry of a list.
const listMarker = "_networkx_list_start"

// maxKeyBytes keeps the names of nested keys, which repeat their parents', in proportion to the file.
const maxKeyBytes = 1024

func (p *gml) parse() error {
	p.graph.NamedBy = []string{"label"}
	graphs := 0
	return p.list(func(key string, v gmlToken) error {
		if key == "Creator" && strings.HasPrefix(v.text, "igraph") {
			p.graph.NamedBy = []string{"name", "label"}
		}
		if key != "graph" || v != gmlOpen {
			return p.skip(key, v)
		}
		graphs++
		if graphs > 1 {
			return errSecondGraph
		}
		return p.members()
	})
}

// list visits the pairs up to the closing bracket, or the end of the file. visit must read a value that opens a list.
func (p *gml) list(visit func(key string, v gmlToken) error) error {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		return errTooDeep
	}
	for {
		key, err := p.next()
		switch {
		case err != nil:
			return err
		case key == gmlToken{} && p.depth > 1:
			return errors.New("the file ends inside a list; is it cut short?")
		case key == gmlToken{}, key == gmlClose && p.depth > 1:
			return nil
		case key.quoted || key == gmlOpen || key == gmlClose:
			return fmt.Errorf("%.60q stands where a key should; a key is one word, and a quote within a string is written &quot;", key.text)
		}
		v, err := p.next()
		if err != nil {
			return err
		}
		if v == (gmlToken{}) || v == gmlClose {
			return fmt.Errorf("the key %.60q has no value; is the file cut short?", key.text)
		}
		if err := visit(key.text, v); err != nil {
			return err
		}
	}
}

func (p *gml) skip(_ string, v gmlToken) error {
	if v == gmlOpen {
		return p.list(p.skip)
	}
	return nil
}

// members reads the graph's list, which may say anywhere whether it is directed.
func (p *gml) members() error {
	var directed bool
	var unsaid []int
	err := p.list(func(key string, v gmlToken) error {
		switch {
		case key == "directed":
			directed = v.text == "1"
		case key == "node" && v == gmlOpen:
			return p.node()
		case key == "edge" && v == gmlOpen:
			said, err := p.edge()
			if !said {
				unsaid = append(unsaid, len(p.graph.Edges)-1)
			}
			return err
		}
		return p.skip(key, v)
	})
	for _, edge := range unsaid {
		p.graph.Edges[edge].Directed = directed
	}
	return err
}

func (p *gml) node() error {
	node := Node{Element: Element{Line: p.at}}
	err := p.element(&node.Element, &p.graph.NodeAttributes, map[string]*string{"id": &node.ID})
	p.graph.Nodes = append(p.graph.Nodes, node)
	return err
}

// edge reports whether the edge gives its own direction, as Gephi's do.
func (p *gml) edge() (bool, error) {
	edge := Edge{Element: Element{Line: p.at}}
	var id, directed string
	err := p.element(&edge.Element, &p.graph.EdgeAttributes,
		map[string]*string{"id": &id, "source": &edge.Source, "target": &edge.Target, "directed": &directed})
	edge.Directed = directed == "1"
	p.graph.Edges = append(p.graph.Edges, edge)
	return directed != "", err
}

// element reads a node or an edge. The keys of fields go there. Any other is an attribute, named like
// "address.city" if it is nested, and holding a list if it repeats.
func (p *gml) element(e *Element, owner *Attributes, fields map[string]*string) error {
	var visit func(name string, v gmlToken) error
	visit = func(name string, v gmlToken) error {
		switch field := fields[name]; {
		case len(name) > maxKeyBytes:
			return fmt.Errorf("the key %.60q is longer than the limit of %d bytes", name, maxKeyBytes)
		case v == gmlOpen && (name == "graphics" || name == "LabelGraphics"):
			p.graph.Drawn = true
			return p.skip(name, v)
		case v == gmlOpen:
			return p.list(func(key string, v gmlToken) error { return visit(name+"."+key, v) })
		case field != nil:
			*field = cmp.Or(*field, v.text)
			return nil
		}
		return owner.set(e, name, v.text)
	}
	err := p.list(visit)
	e.repeats(func(run []value) { run[len(run)-1].text = joinList(run) }) // the last value counts
	return err
}

// joinList writes values as a list of numbers or strings.
func joinList(run []value) string {
	var entries []string
	for _, v := range run {
		if _, err := strconv.ParseFloat(v.text, 64); err == nil {
			entries = append(entries, v.text)
		} else if v.text != listMarker {
			entries = append(entries, strconv.Quote(v.text))
		}
	}
	return "[" + strings.Join(entries, ", ") + "]"
}
