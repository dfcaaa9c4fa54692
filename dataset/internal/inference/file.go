package inference

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kerf-gnn/kerf/dataset/internal/loading"
	"github.com/kerf-gnn/kerf/dataset/internal/table"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// The fields of a table in a schema's file.
const (
	keyField         = "key"
	foreignKeysField = "foreign_keys"
	timeField        = "time"
	timeFromField    = "time_from"
	ignoreField      = "ignore"
	keepField        = "keep"
	skipField        = "skip"
	impliedField     = "implied"
)

const (
	tablesField  = "tables"
	maxFileBytes = 1 << 20
)

// entry is a key of a YAML mapping, and its value.
type entry struct{ key, value *yaml.Node }

func lineError(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// entriesOf returns those of a mapping. expected says what they are.
func entriesOf(node *yaml.Node, expected string) (entries []entry, err error) {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return nil, lineError(node, "expected %s, one a line", expected)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		if seen[key.Value] {
			return nil, lineError(key, "%.60q is there twice; keep one", key.Value)
		}
		seen[key.Value] = true
		entries = append(entries, entry{key, resolve(pair[1])})
	}
	return entries, nil
}

// followFile takes up what the user's file settles, if there is one.
func (p *Proposal) followFile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fault.Inputf("--schema: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return fault.Inputf("--schema: %w", err)
	}
	if len(text) > maxFileBytes {
		return fault.Inputf("%s is larger than 1 MiB, the limit for a schema", path)
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return fault.Inputf("%s is empty; \"coordinator schema\" writes a file to begin with", path)
	} else if err != nil {
		return fault.Inputf("%s: %w", path, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !isNull(second.Content[0])) {
		return fault.Inputf("%s has a second YAML document; put all tables in one", path)
	}
	if err := p.followDocument(document.Content[0]); err != nil {
		return fault.Inputf("%s %w", path, err)
	}
	return nil
}

func (p *Proposal) followDocument(root *yaml.Node) error {
	top, err := entriesOf(root, `"tables:", and below it the tables`)
	if err != nil {
		return err
	}
	if len(top) != 1 || top[0].key.Value != tablesField {
		return lineError(root, `expected only "tables:", and below it the tables; "coordinator schema" writes a file to begin with`)
	}
	listed, err := entriesOf(top[0].value, "the tables' names")
	if err != nil {
		return err
	}
	fields := map[*draft]map[string]*yaml.Node{}
	var order []*draft
	for _, e := range listed {
		t, own, err := p.openTable(e)
		if err != nil {
			return err
		}
		if fields[t] != nil {
			return lineError(e.key, "the table %q is there twice; keep one", t.Name)
		}
		if t != nil {
			fields[t], order = own, append(order, t)
		}
	}
	// Each step needs the one before it done for every table.
	for _, step := range []func(*draft, map[string]*yaml.Node) error{p.followColumns, p.followLinks, p.followTimeFrom} {
		for _, t := range order {
			if t.skipped != "" {
				continue
			}
			if err := step(t, fields[t]); err != nil {
				return err
			}
		}
		p.proposeOwnKeys()
	}
	return nil
}

// openTable returns a listed table and its fields, or nil for one that has no file to describe.
func (p *Proposal) openTable(e entry) (*draft, map[string]*yaml.Node, error) {
	known := []string{keyField, foreignKeysField, timeField, timeFromField, ignoreField, keepField, skipField, impliedField}
	entries, err := entriesOf(e.value, `fields such as "key: id"`)
	if err != nil {
		return nil, nil, err
	}
	fields, given, switches := map[string]*yaml.Node{}, map[string]bool{}, map[string]bool{}
	for _, field := range entries {
		name := strings.ReplaceAll(field.key.Value, "-", "_")
		if !slices.Contains(known, name) || given[name] {
			return nil, nil, lineError(field.key, "%.60q is unknown or there twice; a table has %s", field.key.Value, strings.Join(known, ", "))
		}
		fields[name], given[name] = field.value, true
		var on bool
		if (name == skipField || name == impliedField) && field.value.Decode(&on) != nil {
			return nil, nil, lineError(field.value, "%s is true or false", name)
		}
		switches[name] = on
	}
	name, t := e.key.Value, p.find(e.key.Value)
	switch {
	case switches[impliedField] && (t != nil || len(fields) > 1 || table.Fold(name) == "" || len(p.implied) >= table.MaxTables):
		return nil, nil, lineError(e.key, "an implied table needs a name of its own, and has no other fields")
	case switches[impliedField]:
		p.addImplied(name)
		return nil, nil, nil
	case t == nil && switches[skipField]:
		return nil, nil, nil
	case t == nil || t.Sheet == nil:
		return nil, nil, lineError(e.key, "--tables has no table %.60q, only %s; add it, or delete it here", name, p.listTables())
	case switches[skipField] && !t.labelled:
		t.skipped = "--schema skips it"
	}
	t.given = given
	return t, fields, nil
}

func (p *Proposal) listTables() string {
	var names []string
	for _, t := range slices.Concat(p.drafts, p.implied) {
		names = append(names, t.Name)
	}
	return table.ListNames(names)
}

// columnsIn returns those that a value names: none, one or a list. It may be nil.
func (t *draft) columnsIn(value *yaml.Node) (named []*column, err error) {
	if value == nil || isNull(value) || strings.EqualFold(value.Value, "none") && t.column("none") == nil {
		return nil, nil
	}
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		c := t.column(resolve(item).Value)
		if c == nil {
			return nil, lineError(item, "%s has no column %.60q, only %s", t.Path, resolve(item).Value, table.ListNames(t.Names))
		}
		named = append(named, c)
	}
	return named, nil
}

// followColumns reads the fields that name only columns. A flag's role for a column beats the file's.
func (p *Proposal) followColumns(t *draft, fields map[string]*yaml.Node) error {
	named := map[string][]*column{}
	for _, field := range []string{keyField, timeField, ignoreField, keepField} {
		all, err := t.columnsIn(fields[field])
		if err != nil {
			return err
		}
		if len(all) > 1 && (field == keyField || field == timeField) {
			return lineError(fields[field], "%s is one column, or null; a table whose rows no foreign key names needs no key", field)
		}
		named[field] = slices.DeleteFunc(all, func(c *column) bool { return c.reserved })
	}
	for _, c := range named[keyField] {
		t.key = c
	}
	for _, c := range named[timeField] {
		t.time = c
	}
	t.kept = named[keepField]
	for _, c := range named[ignoreField] {
		if c != t.key && c != t.time && !slices.Contains(t.kept, c) {
			c.ignored = "--schema ignores it"
		}
	}
	if t.key != nil && !t.key.unique() {
		return lineError(fields[keyField], "%w", t.key.notKey)
	}
	return nil
}

func (p *Proposal) followLinks(t *draft, fields map[string]*yaml.Node) error {
	if fields[foreignKeysField] == nil || fields[foreignKeysField].Kind == yaml.SequenceNode && len(fields[foreignKeysField].Content) == 0 {
		return nil
	}
	entries, err := entriesOf(fields[foreignKeysField], `foreign keys such as "customer_id: customers"`)
	if err != nil {
		return err
	}
	for _, e := range entries {
		c := t.column(e.key.Value)
		if c == nil || t.linkOf(c) != nil {
			return lineError(e.key, "%.60q is there twice, or is no column of %s, which has %s", e.key.Value, t.Path, table.ListNames(t.Names))
		}
		if isNull(e.value) {
			continue
		}
		l, err := p.linkTo(e.value)
		if err != nil {
			return err
		}
		if !c.reserved && l.to.skipped == "" {
			l.from, c.ignored = c, ""
			t.links = append(t.links, l)
		}
	}
	return nil
}

// linkTo reads TABLE or TABLE.COLUMN.
func (p *Proposal) linkTo(value *yaml.Node) (link, error) {
	var sources []loading.Source
	for _, t := range p.drafts {
		sources = append(sources, t.Source)
	}
	var l link
	if source, name := loading.CutTable(sources, value.Value); source >= 0 && p.drafts[source].column(name) != nil {
		l = link{to: p.drafts[source], key: p.drafts[source].column(name)}
	} else if l.to = p.find(value.Value); l.to == nil {
		return l, lineError(value, "%.60q is no TABLE or TABLE.COLUMN; the tables are %s. For keys without a table, list one "+
			"that has only \"implied: true\"", value.Value, p.listTables())
	} else {
		l.key = l.to.key
	}
	switch {
	case l.to.Sheet == nil || l.to.skipped != "":
	case l.key == nil:
		return l, lineError(value, "the table %q has no key; give it one, or write %[1]s.COLUMN", l.to.Name)
	case l.key == p.label:
		return l, lineError(value, "%s is the label, so no foreign key may name rows by it", l.key)
	case !l.key.unique():
		return l, lineError(value, "%w", l.key.notKey)
	}
	return l, nil
}

func (p *Proposal) followTimeFrom(t *draft, fields map[string]*yaml.Node) error {
	named, err := t.columnsIn(fields[timeFromField])
	for _, c := range named {
		switch l := t.linkOf(c); {
		case t.time != nil || c.reserved:
		case l == nil:
			return lineError(fields[timeFromField], "%q is not among the table's %s; list it there, or take it out here", c.Name, foreignKeysField)
		case l.to.leadsTo(t):
			return lineError(fields[timeFromField], "%q leads back to %s, so no row would have a time; take it out", c.Name, t.Name)
		case !slices.Contains(t.timeFrom, c):
			t.timeFrom = append(t.timeFrom, c)
		}
	}
	return err
}
