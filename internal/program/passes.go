package program

import "slices"

// Schedule is the way in which a program will be run.
type Schedule uint8

// The schedules.
const (
	Once     Schedule = iota // one pass over a whole graph
	Repeated                 // many passes over one whole graph, so static values are computed once
	Sampled                  // each hop has far fewer targets than sources
	Layered                  // hop by hop, storing all rows of the values that live from one to the next
)

// Options decide the order of ops that commute, and the dropout. They never change the layout.
type Options struct {
	Schedule Schedule
	Sparse   bool // of the features
	Dropout  Rates
	// Rows may give the number of nodes of each type. It must be the same on all workers.
	Rows []int
	// Hosts says that halos cross the network. Every block must then have Remotes, and training a RemoteGradient.
	Hosts bool
}

// Compile returns the program of a valid spec.
func Compile(spec Spec, options Options) *Program {
	b := NewBuilder(spec, options.Dropout)
	architecture, _ := spec.architecture()
	if spec.Schema.Typed() {
		return b.Compile(architecture.(Relational).BuildTyped(b), options)
	}
	return b.Compile(architecture.Build(b), options)
}

// Compile runs the passes on the model that ends in output.
func (b *Builder) Compile(output *Node, options Options) *Program {
	nodes := b.analyse(output, options)
	for _, node := range slices.Backward(nodes) {
		fuseDropout(node)
		skipCancelledBias(node)
		chooseSide(node, options)
	}
	if options.Hosts {
		crossHosts(b.analyse(output, options), options)
	}
	p := &Program{Nodes: b.analyse(output, options), Layout: layOut(b.tensors), Schema: b.schema}
	for _, node := range p.Nodes {
		if node.Op == nil && !node.labels {
			p.features++
			p.Dense = p.Dense || !onlyMultiplied(node)
		}
		if node.static || node.labels {
			p.Static++
		}
		if weighting, crosses := node.Reads(); crosses && !slices.Contains(p.Weightings, weighting) {
			p.Weightings = append(p.Weightings, weighting)
		}
	}
	p.branched = branched(p.Nodes)
	return p
}

// analyse returns the nodes that output depends on, in the order in which they run, and derives their fields.
func (b *Builder) analyse(output *Node, options Options) []*Node {
	computed := sorted(output)
	unread := func(input *Node) bool { return input.readers == nil }
	nodes := append(slices.DeleteFunc(slices.Clone(b.inputs), unread), computed...)
	if options.Schedule == Layered {
		hoistProducts(nodes)
	}
	for index, node := range nodes {
		node.Index, node.LastRead, node.Hop = index, len(nodes), 0
		for _, input := range node.In {
			input.LastRead = index
		}
	}
	for _, node := range slices.Backward(nodes) {
		for _, input := range node.In {
			input.Hop = max(input.Hop, node.Hop)
		}
		if node.crosses() {
			node.In[0].Hop = max(node.In[0].Hop, node.Hop+1)
		}
	}
	return nodes
}

// sorted lists the ops' nodes, the static ones first, each after its inputs. It notes what each node depends on.
func sorted(output *Node) []*Node {
	var static, others []*Node
	seen := map[*Node]bool{}
	var visit func(node *Node)
	visit = func(node *Node) {
		seen[node], node.readers = true, nil
		if node.Op != nil {
			node.Learned = len(node.Params) > 0
		}
		node.static = !node.random && !node.Learned && !node.labels
		for _, input := range node.In {
			if !seen[input] {
				visit(input)
			}
			input.readers = append(input.readers, node)
			node.Learned = node.Learned || input.Learned
			node.static = node.static && input.static
		}
		switch {
		case node.Op == nil:
		case node.static:
			static = append(static, node)
		default:
			others = append(others, node)
		}
	}
	visit(output)
	return append(static, others...)
}

// hoistProducts moves each product that narrows its input right behind it, so that
// a layered pass stores the product and not the input. Static values and labels are stored anyway.
func hoistProducts(nodes []*Node) {
	for at, node := range nodes {
		if is[linear](node) && node.Width < node.In[0].Width && !node.In[0].static && !node.In[0].labels {
			behind := slices.Index(nodes, node.In[0]) + 1
			copy(nodes[behind+1:], nodes[behind:at])
			nodes[behind] = node
		}
	}
}

func is[O Op](node *Node) bool {
	_, is := node.Op.(O)
	return is
}

// fuseDropout makes one op of an activation and the dropout that alone reads it.
func fuseDropout(node *Node) {
	if !node.random || !is[activate](node.In[0]) || node.In[0].random || len(node.In[0].readers) > 1 {
		return
	}
	node.Op = activate{function: node.In[0].Op.(activate).function, dropout: node.Op.(activate).dropout}
	node.In = node.In[0].In
}

// skipCancelledBias keeps at zero each bias that only reaches a batch norm. Its
// gradient would be pure rounding noise, which Adam would amplify.
func skipCancelledBias(node *Node) {
	reader := node
	for is[add](reader) && len(reader.readers) == 1 {
		reader = reader.readers[0]
	}
	if !is[batchNorm](reader) {
		return
	}
	for i, input := range node.In {
		if is[bias](input) && len(input.readers) == 1 {
			input.Params[0].Role = Zero
			node.In[i] = input.In[0]
		}
	}
}

// chooseSide turns (A·x)·W into A·(x·W) where that is cheaper, or where x is sparse.
func chooseSide(product *Node, options Options) {
	if !is[linear](product) || !is[aggregate](product.In[0]) || len(product.In[0].readers) > 1 {
		return
	}
	sum := product.In[0]
	x := sum.In[0]
	var aggregateFirst bool
	switch {
	case options.Sparse && isFeatures(x):
	case options.Schedule == Sampled, options.Schedule == Repeated && x.static:
		aggregateFirst = true
	case options.Rows != nil && x.Type != sum.Type: // the product runs over the fewer rows
		aggregateFirst = options.Rows[sum.Type] <= options.Rows[x.Type]
	case x.Width == product.Width: // x needs no gradient, or is stored anyway
		aggregateFirst = !x.Learned || options.Schedule == Layered
	default:
		aggregateFirst = x.Width < product.Width
	}
	if !aggregateFirst {
		sum.Op, product.Op = product.Op, sum.Op
		sum.Params, product.Params = product.Params, nil
		sum.Width, sum.Type = product.Width, x.Type
	}
}

// isFeatures reports whether a node is the features, perhaps with some dropped.
func isFeatures(node *Node) bool {
	return node.Op == nil && !node.labels || onlyDrops(node) && node.In[0].Op == nil
}

// onlyMultiplied reports whether all who read the features could read sparse ones.
func onlyMultiplied(features *Node) bool {
	return !slices.ContainsFunc(features.readers, func(reader *Node) bool {
		return !is[linear](reader) && (!isFeatures(reader) || !onlyMultiplied(reader))
	})
}

// branched reports whether some exchange between workers does not depend on the one before it.
func branched(nodes []*Node) bool {
	after := make([]int, len(nodes)) // the Index of the latest exchange that a node depends on, or is
	latest := 0
	for index, node := range nodes {
		for _, input := range node.In {
			after[index] = max(after[index], after[input.Index])
		}
		if node.crosses() || node.collective {
			if after[index] != latest {
				return true
			}
			after[index], latest = index, index
		}
	}
	return false
}
