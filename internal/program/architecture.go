package program

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// Architecture is a struct whose fields, under their JSON names, are its options.
type Architecture interface {
	// Build describes the model, from b.X on, and returns its output.
	Build(b *Builder) *Node
	// Options describes the fields.
	Options() []Option
	// Resolve fills in the options that follow from the hidden width, and refuses those that clash with it.
	Resolve(hidden int) error
	// Narrow adapts the options to a student's hidden width.
	Narrow(hidden int)
}

// Relational is an Architecture that also has a form for typed graphs.
type Relational interface {
	// BuildTyped describes the model, from each type's b.Input on, and returns its output, which is of the first type.
	BuildTyped(b *Builder) *Node
}

// Option is a flag that one architecture has.
type Option struct {
	Name, Usage string
	// Value is a *string that is one of Choices, or an *int or *float64 from 0 to Most.
	Value   any
	Choices []string
	Most    float64
}

// Plain is embedded by an architecture, for the duties that it has no use for.
type Plain struct{}

// Options implements Architecture.
func (Plain) Options() []Option { return nil }

// Resolve implements Architecture.
func (Plain) Resolve(int) error { return nil }

// Narrow implements Architecture.
func (Plain) Narrow(int) {}

var architectures = map[string]func() Architecture{}

// Register makes an architecture known by a name. fresh returns it with its default options.
func Register(name string, fresh func() Architecture) { architectures[name] = fresh }

// Architectures returns each architecture, by its name, with its default options.
func Architectures() map[string]Architecture {
	all := map[string]Architecture{}
	for name, fresh := range architectures {
		all[name] = fresh()
	}
	return all
}

// architecture returns the spec's architecture with its options resolved.
func (s Spec) architecture() (Architecture, error) {
	fresh, known := architectures[s.Architecture]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(architectures)), ", ")
		return nil, fault.Inputf("unknown architecture %q: use %s", s.Architecture, names)
	}
	architecture := fresh()
	if s.Schema.Typed() && !isRelational(architecture) {
		others := Architectures()
		maps.DeleteFunc(others, func(_ string, other Architecture) bool { return !isRelational(other) })
		return nil, fault.Inputf("%s has no form with weights for each type of node and each relation: use %s",
			s.Architecture, strings.Join(slices.Sorted(maps.Keys(others)), ", "))
	}
	if s.Options != "" {
		if err := json.Unmarshal([]byte(s.Options), architecture); err != nil {
			return nil, fault.Inputf("the options of %s: %w", s.Architecture, err)
		}
	}
	for _, option := range architecture.Options() {
		if err := option.check(); err != nil {
			return nil, fault.Inputf("%s's %s %w", s.Architecture, option.Name, err)
		}
	}
	return architecture, architecture.Resolve(s.Hidden)
}

func isRelational(architecture Architecture) bool {
	_, is := architecture.(Relational)
	return is
}

func (o Option) check() error {
	var number float64
	switch value := o.Value.(type) {
	case *string:
		if !slices.Contains(o.Choices, *value) {
			return fmt.Errorf("is %q: use %s", *value, strings.Join(o.Choices, " or "))
		}
	case *int:
		number = float64(*value)
	case *float64:
		number = *value
	}
	if number < 0 || number > o.Most {
		return fmt.Errorf("is %v: use 0 to %v", number, o.Most)
	}
	return nil
}
