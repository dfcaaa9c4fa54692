package config

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/kerf-gnn/kerf/dataset/dataflags"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
)

// sheet is a config file or a recipe: settings, and cases that change them.
type sheet struct {
	values Values
	cases  []sheetCase
	// suits is the data for which a recipe is chosen unasked.
	suits *condition
}

type sheetCase struct {
	when   condition
	values Values
}

const mostSheetBytes = 1 << 20

// readSheet reads YAML whose keys are flags' names, or "for" or "cases".
func readSheet(path string, from io.Reader) (s sheet, err error) {
	s.values, err = readYAML(path, from, s.readSpecial)
	return s, err
}

// readYAML returns the settings of a file, whose other keys special reads.
func readYAML(path string, from io.Reader, special func(string, *yaml.Node) (bool, error)) (values Values, _ error) {
	text, err := io.ReadAll(io.LimitReader(from, mostSheetBytes+1))
	if err != nil {
		return nil, fault.Inputf("--config: %w", err)
	}
	if len(text) > mostSheetBytes {
		return nil, fault.Inputf("%s is larger than 1 MiB, the limit for a config file", path)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for documents := 0; ; documents++ {
		var document yaml.Node
		if err := decoder.Decode(&document); err == io.EOF { //nolint:errorlint // yaml returns it bare
			return values, nil
		} else if err != nil {
			return nil, fault.Inputf("%s: %w", path, err)
		}
		root := document.Content[0]
		switch {
		case root.Tag == "!!null":
		case documents > 0:
			return nil, fault.Inputf("%s line %d: a second YAML document; put all settings in one", path, root.Line)
		default:
			if values, err = readValues(root, special); err != nil {
				return nil, fault.Inputf("%s %w", path, err)
			}
		}
	}
}

func lineError(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.Line, fmt.Errorf(format, args...))
}

// readSpecial reads the keys that are not flags, and reports whether key is one.
func (s *sheet) readSpecial(key string, value *yaml.Node) (bool, error) {
	switch {
	case key == "for":
		s.suits = new(condition)
		return true, s.suits.read(value)
	case key != "cases":
		return false, nil
	case value.Kind != yaml.SequenceNode:
		return true, lineError(value, "cases must be a list")
	}
	for _, item := range value.Content {
		var c sheetCase
		var err error
		c.values, err = readValues(item, func(key string, value *yaml.Node) (bool, error) {
			if key != "when" {
				return false, nil
			}
			return true, c.when.read(value)
		})
		if err != nil {
			return true, err
		}
		if len(c.values.In(TeacherGroup, ClassGroup, StudentGroup)) < len(c.values) {
			return true, lineError(item, "a case is applied once the data is loaded, so it can set only the models and their training")
		}
		s.cases = append(s.cases, c)
	}
	return true, nil
}

func readValues(mapping *yaml.Node, special func(string, *yaml.Node) (bool, error)) (Values, error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, lineError(mapping, "expected settings such as \"epochs: 200\", one a line")
	}
	values, flags, seen := Values{}, Flags(), map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		name := string(cli.Normalize(nil, strings.TrimLeft(key.Value, "-")))
		if seen[name] {
			return nil, lineError(key, "%s is set twice; keep one", name)
		}
		seen[name] = true
		if found, err := special(name, value); err != nil {
			return nil, err
		} else if found {
			continue
		}
		flag := flags.Lookup(name)
		if flag == nil || name == configFlag {
			return nil, lineError(key, "unknown setting %q%s", key.Value, cli.Suggestion(flags, name, ""))
		}
		if err := set(flag, value); err != nil {
			return nil, lineError(value, "%s: %w", name, err)
		}
		values[name] = textOf(flag)
	}
	return values, nil
}

func set(flag *pflag.Flag, value *yaml.Node) error {
	text := value.Value
	var err error
	switch _, isList := flag.Value.(pflag.SliceValue); {
	case flag.Value.Type() == dataflags.PathsType && value.Kind == yaml.SequenceNode:
		var paths []string
		err = value.Decode(&paths)
		text = strings.Join(paths, dataflags.PathSeparator)
	case isList && value.Kind == yaml.SequenceNode:
		var items []string
		err = value.Decode(&items)
		text = joinList(items)
	case value.Kind != yaml.ScalarNode || value.Tag == "!!null":
		return fmt.Errorf("give it one value")
	case flag.Value.Type() == "bool":
		var on bool // YAML also spells it yes or on
		if value.Decode(&on) == nil {
			text = fmt.Sprint(on)
		}
	}
	if err == nil {
		err = flag.Value.Set(text)
	}
	if err != nil {
		return fmt.Errorf("cannot be %q: %w", text, err)
	}
	return nil
}

// apply adds the sheet's settings to values. Its cases see the settings so
// far, with the user's own on top.
func (s sheet) apply(values, given Values, data facts) {
	maps.Copy(values, s.values)
	for _, c := range s.cases {
		settings := merge(values, given)
		if c.when.holds(data.with(settings), settings, given) {
			maps.Copy(values, c.values)
		}
	}
}
