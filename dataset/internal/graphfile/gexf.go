package graphfile

import (
	"cmp"
	"slices"
)

// gexf parses GEXF 1.1 to 1.3: https://gexf.net/schema.html.
type gexf struct {
	xmlReader
	graph    *Graph
	titles   map[gexfKey]string
	labelled map[*Attributes]bool // an attribute named "label" is declared
	directed bool                 // an edge that does not say
}

// gexfKey names an attribute: those of the nodes and of the edges may share ids.
type gexfKey struct {
	owner *Attributes
	id    string
}

func (p *gexf) parse() error {
	// Gephi leaves out every weight of 1.
	if err := p.graph.EdgeAttributes.setDefault("weight", "1"); err != nil {
		return err
	}
	return p.document(func(child tag) error {
		if child.name() != "graph" {
			return nil
		}
		p.directed = child.get("defaultedgetype") == "directed"
		return p.children(p.member)
	})
}

// member reads a child of the graph, or of a node that holds others.
func (p *gexf) member(t tag) error {
	switch t.name() {
	case "attributes":
		owner := &p.graph.NodeAttributes
		if t.get("class") == "edge" {
			owner = &p.graph.EdgeAttributes
		} else if t.get("class") == "graph" {
			return nil
		}
		return p.children(func(child tag) error { return p.declare(child, owner) })
	case "nodes", "edges":
		return p.children(p.member)
	case "node":
		node := Node{Element{Line: p.line()}, t.get("id")}
		err := p.content(t, &node.Element, &p.graph.NodeAttributes)
		p.graph.Nodes = append(p.graph.Nodes, node)
		return err
	case "edge":
		edge := Edge{Element{Line: p.line()}, t.get("source"), t.get("target"), p.directed}
		if own := t.get("type"); own != "" {
			edge.Directed = own == "directed"
		}
		err := p.content(t, &edge.Element, &p.graph.EdgeAttributes)
		p.graph.Edges = append(p.graph.Edges, edge)
		return err
	case "color", "position", "size", "shape", "thickness":
		p.graph.Drawn = true
	}
	return nil
}

func (p *gexf) declare(t tag, owner *Attributes) error {
	title := cmp.Or(t.get("title"), t.get("id"))
	p.titles[gexfKey{owner, t.get("id")}] = title
	p.labelled[owner] = p.labelled[owner] || title == "label"
	fallback, err := p.textOf("default")
	if err != nil {
		return err
	}
	return owner.setDefault(title, fallback)
}

// content reads the attributes in a node's or an edge's tag, and its children.
func (p *gexf) content(t tag, e *Element, owner *Attributes) error {
	if err := p.builtIn(t, e, owner, "label", "weight", "kind", "start", "end", "timestamp"); err != nil {
		return err
	}
	own := len(e.values)
	err := p.children(func(child tag) error {
		switch child.name() {
		case "attvalues":
			return p.children(func(v tag) error {
				id := cmp.Or(v.get("for"), v.get("id"))
				return owner.set(e, cmp.Or(p.titles[gexfKey{owner, id}], id), v.get("value"))
			})
		case "spells", "slices":
			return p.children(func(spell tag) error { return p.builtIn(spell, e, owner, "start", "end", "timestamp") })
		}
		return p.member(child)
	})
	// A value from a child overrules one in the tag, and is no sign of change.
	(&Element{values: e.values[own:]}).repeats(func(run []value) {
		if slices.ContainsFunc(run, func(v value) bool { return v.text != run[0].text }) {
			owner.List[run[0].attribute].Varies = true
		}
	})
	return err
}

// builtIn makes attributes of those that GEXF itself defines.
func (p *gexf) builtIn(t tag, e *Element, owner *Attributes, names ...string) error {
	for _, name := range names {
		// A label of the user's own must not be filled up with the nodes' captions.
		if text := t.get(name); text != "" && (name != "label" || !p.labelled[owner]) {
			if err := owner.set(e, name, text); err != nil {
				return err
			}
		}
	}
	return nil
}
