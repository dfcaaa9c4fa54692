package graphfile

import (
	"cmp"
	"errors"
	"slices"
)

// graphML parses GraphML: http://graphml.graphdrawing.org/specification.html.
type graphML struct {
	xmlReader
	graph *Graph
	keys  map[string]graphMLKey // by id
	order []string              // the keys' ids
}

type graphMLKey struct {
	name, domain, fallback string
	drawing                bool // yEd's shapes, among which is the text that a node shows
}

// gephiDrawing are the keys in which Gephi saves its picture. A node's colour often shows its class.
var gephiDrawing = []string{"r", "g", "b", "x", "y", "size"}

func (p *graphML) parse() error {
	err := p.document(func(child tag) error {
		switch child.name() {
		case "key":
			return p.key(child)
		case "graph":
			return p.subgraph(child)
		}
		return nil
	})
	if err == nil {
		err = p.declareKeys()
	}
	if p.keys["v_name"].name == "name" { // igraph's
		p.graph.NamedBy = []string{"name"}
	}
	if !slices.ContainsFunc(gephiDrawing, func(id string) bool { return p.keys[id].name != id }) {
		nodes := p.graph.NodeAttributes.List
		for i := range nodes {
			nodes[i].Drawing = slices.Contains(gephiDrawing, nodes[i].Name) || nodes[i].Name == "z"
		}
	}
	return err
}

func (p *graphML) key(t tag) error {
	fallback, err := p.textOf("default")
	id := t.get("id")
	p.order = append(p.order, id)
	p.keys[id] = graphMLKey{
		name: cmp.Or(t.get("attr.name"), id), domain: cmp.Or(t.get("for"), "all"), fallback: fallback,
		drawing: t.get("yfiles.type")+t.get("attr.uri") != "",
	}
	return err
}

// declareKeys comes last, so that the attributes are in the order of the data: networkx declares them in reverse.
func (p *graphML) declareKeys() error {
	for domain, attributes := range map[string]*Attributes{"node": &p.graph.NodeAttributes, "edge": &p.graph.EdgeAttributes} {
		for _, id := range p.order {
			if key := p.keys[id]; !key.drawing && (key.domain == domain || key.domain == "all") {
				if err := attributes.setDefault(key.name, key.fallback); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *graphML) subgraph(t tag) error {
	directed := t.get("edgedefault") == "directed"
	return p.children(func(child tag) error {
		switch child.name() {
		case "node":
			return p.node(child)
		case "edge":
			return p.edge(child, directed)
		case "hyperedge":
			return errors.New("a hyperedge joins many nodes at once; make it a node with an edge to each")
		case "locator":
			return errors.New("a locator points at a graph in another file; save the whole graph in one")
		}
		return nil
	})
}

func (p *graphML) node(t tag) error {
	node, attributes := Node{Element{Line: p.line()}, t.get("id")}, &p.graph.NodeAttributes
	shown, err := p.content(&node.Element, attributes)
	if err == nil && shown != "" {
		err = attributes.set(&node.Element, shownName, shown)
		p.graph.NamedBy = []string{shownName}
	}
	p.graph.Nodes = append(p.graph.Nodes, node)
	return err
}

// shownName is the attribute for the text that yEd shows on a node.
const shownName = "node label"

func (p *graphML) edge(t tag, directed bool) error {
	if own := t.get("directed"); own != "" {
		directed = own == "true" || own == "1"
	}
	edge := Edge{Element{Line: p.line()}, t.get("source"), t.get("target"), directed}
	_, err := p.content(&edge.Element, &p.graph.EdgeAttributes)
	p.graph.Edges = append(p.graph.Edges, edge)
	return err
}

// content reads an element's data and nested graphs, and returns the text that yEd shows on it.
func (p *graphML) content(e *Element, attributes *Attributes) (shown string, err error) {
	err = p.children(func(child tag) error {
		if child.name() == "graph" {
			return p.subgraph(child)
		}
		if child.name() != "data" {
			return nil
		}
		key := p.keys[child.get("key")]
		if key.drawing {
			p.graph.Drawn = true
			text, err := p.textOf("NodeLabel")
			shown = cmp.Or(shown, text)
			return err
		}
		name, nested := cmp.Or(key.name, child.get("key")), false
		text, err := p.walk(func(tag) error {
			nested = true
			return nil
		})
		if err == nil {
			err = attributes.set(e, name, text)
		}
		if err == nil && nested {
			attributes.List[attributes.Find(name)].Nested = true
		}
		return err
	})
	return shown, err
}
