package inference

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const heading = `Edit this, and pass it with --schema. A field that you delete is proposed again; null says that there is none.
  key           the column that foreign keys name
  foreign_keys  COLUMN: TABLE, or COLUMN: TABLE.COLUMN
  time          the column that says from when on a row is known
  time_from     foreign keys: a row without a time is as late as the rows that they name
  ignore        columns that must not become features
  keep          columns to use although they would be left out, such as a due date
  skip          true leaves the table out
  implied       true says that the table has no file: its rows are the values of the keys to it`

func text(value string) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(value)
	return node
}

func literal(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func nameOf(c *column) *yaml.Node {
	if c == nil {
		return literal("null")
	}
	return text(c.Name)
}

func namesOf(all []*column) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, c := range all {
		list.Content = append(list.Content, nameOf(c))
	}
	return list
}

// put adds an entry to a mapping, and returns its key.
func put(mapping *yaml.Node, name string, value *yaml.Node) *yaml.Node {
	key := text(name)
	mapping.Kind, mapping.Content = yaml.MappingNode, append(mapping.Content, key, value)
	return key
}

// comment keeps a user's names on one line.
func comment(words string) string { return "# " + strings.Join(strings.Fields(words), " ") }

// Write writes the proposal as a file for --schema. It has the likeliest of several readings, marks it, and warns of it.
func (p *Proposal) Write(w io.Writer) error {
	all, document := &yaml.Node{}, &yaml.Node{}
	for _, t := range p.drafts {
		put(all, t.Name, t.node())
		for _, d := range t.doubts {
			p.options.Warnf("%s: %s; check the line marked CHECK", t.Path, d.question)
		}
	}
	for _, t := range p.implied {
		fields := &yaml.Node{}
		put(fields, impliedField, literal("true"))
		put(all, t.Name, fields)
	}
	put(document, tablesField, all).HeadComment = heading
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return fmt.Errorf("writing the schema: %w", err)
	}
	return encoder.Close()
}

func (t *draft) node() *yaml.Node {
	fields, links, ignored := &yaml.Node{}, &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.SequenceNode}
	if t.skipped != "" {
		put(fields, skipField, literal("true")).HeadComment = comment(t.skipped)
		return fields
	}
	check := func(field string, c *column) string {
		if at := slices.IndexFunc(t.doubts, func(d doubt) bool { return d.field == field && d.column == c }); at >= 0 {
			return comment("CHECK: " + t.doubts[at].question)
		}
		return ""
	}
	schema := t.schema()
	for _, key := range schema.Keys {
		to := strings.TrimSuffix(key.Table+"."+key.Key, ".")
		put(links, key.Column, text(to)).HeadComment = check(foreignKeysField, t.column(key.Column))
	}
	for _, c := range schema.Ignored {
		item := text(c.Column)
		item.HeadComment = comment(c.Reason)
		ignored.Content = append(ignored.Content, item)
	}
	put(fields, keyField, nameOf(t.key))
	put(fields, foreignKeysField, links)
	put(fields, timeField, nameOf(t.time)).HeadComment = check(timeField, nil)
	if len(t.timeFrom) > 0 {
		put(fields, timeFromField, namesOf(t.timeFrom))
	}
	put(fields, ignoreField, ignored)
	if len(t.kept) > 0 {
		put(fields, keepField, namesOf(t.kept))
	}
	if t.given[skipField] {
		put(fields, skipField, literal("false"))
	}
	return fields
}
