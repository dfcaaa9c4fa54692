package program

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
	"github.com/kerf-gnn/kerf/internal/keyed"
)

// Limits on a model's size.
const (
	MaxLayers  = 64
	MaxWidth   = 1 << 24
	MaxWeights = 1 << 28
)

// Spec is everything that shapes a model's weights.
type Spec struct {
	Architecture string `json:"architecture"`
	Features     int    `json:"features"`
	Classes      int    `json:"classes"`
	Layers       int    `json:"layers"`
	Hidden       int    `json:"hidden"` // all heads together
	Norm         string `json:"norm"`   // none, batch or layer
	// Residual adds a hidden layer's input to its output, before the norm, where the two are of the hidden width.
	Residual bool `json:"residual,omitempty"`
	// Skip adds a learned linear map of each layer's input to its output.
	Skip bool `json:"skip,omitempty"`
	// Head makes every layer a hidden one, and ends the model with a linear layer.
	Head bool `json:"head,omitempty"`
	// Labels counts the input columns that follow the Features, in which training nodes show their labels.
	Labels int `json:"labels,omitempty"`
	// Schema is empty unless the model is of a typed graph. Features then counts those of its first type.
	Schema graph.Schema `json:"schema,omitzero"`
	// Options is the architecture's own, as a JSON object. In the spec's JSON they stand beside the fields above.
	Options string `json:"-"`
}

// Equal reports whether two specs are the same.
func (s Spec) Equal(other Spec) bool { return reflect.DeepEqual(s, other) }

// Configured returns the spec with the options that an architecture of its kind holds.
func Configured(s Spec, architecture Architecture) Spec {
	s.Options = optionsOf(architecture)
	if resolved, err := s.architecture(); err == nil { // else Validate says why
		s.Options = optionsOf(resolved)
	}
	return s
}

func optionsOf(architecture Architecture) string {
	if len(architecture.Options()) == 0 {
		return ""
	}
	text, _ := json.Marshal(architecture) // fails only for numbers that are not finite
	return string(text)
}

// Narrowed returns the spec of a student that is like s but for its hidden width.
func (s Spec) Narrowed(hidden int) Spec {
	if architecture, err := s.architecture(); err == nil {
		architecture.Narrow(hidden)
		s.Options = optionsOf(architecture)
	}
	s.Hidden = hidden
	return s
}

// common is Spec without its methods.
type common Spec

// MarshalJSON implements json.Marshaler.
func (s Spec) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(common(s))
	if s.Options == "" || err != nil {
		return text, err
	}
	return append(text[:len(text)-1], ","+s.Options[1:]...), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Spec) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*common)(s)); err != nil || architectures[s.Architecture] == nil {
		return err
	}
	architecture := architectures[s.Architecture]()
	err := json.Unmarshal(text, architecture)
	s.Options = optionsOf(architecture)
	return err
}

// Validate refuses a model that cannot be built. Spec's other methods expect a valid one.
func (s Spec) Validate() error {
	switch {
	case s.Layers < 1 || s.Layers > MaxLayers:
		return fault.Inputf("%d layers: use 1 to %d", s.Layers, MaxLayers)
	case min(s.Features, s.Classes, s.Hidden) < 1 || max(s.Features, s.Classes, s.Hidden) > MaxWidth:
		return fault.Inputf("%d features, hidden width %d and %d classes: each must be 1 to %d", s.Features, s.Hidden, s.Classes, MaxWidth)
	case s.Labels < 0 || s.Labels > MaxWidth:
		return fault.Inputf("%d columns of labels: use 0 to %d", s.Labels, MaxWidth)
	case !slices.Contains([]string{"none", "batch", "layer"}, s.Norm):
		return fault.Inputf("unknown norm %q: use none, batch or layer", s.Norm)
	}
	if err := s.checkSchema(); err != nil {
		return fault.Inputf("the model's schema: %w", err)
	}
	if _, err := s.architecture(); err != nil {
		return err
	}
	var weights int64
	for _, tensor := range s.Layout().Tensors {
		weights += tensor.Count()
	}
	if weights > MaxWeights {
		return fault.Inputf("the model would have %d weights and the limit is %d: make it narrower", weights, MaxWeights)
	}
	return nil
}

func (s Spec) checkSchema() error {
	for index, nodeType := range s.Schema.Types {
		if nodeType.Features > MaxWidth || index == 0 && nodeType.Features != s.Features {
			return fmt.Errorf("the type of node %q cannot have %d features", nodeType.Name, nodeType.Features)
		}
	}
	return s.Schema.Check()
}

// NeedsEdges reports whether the model reads the graph at all.
func (s Spec) NeedsEdges() bool { return Compile(s, Options{}).Hops() > 0 }

// UsesEdgeWeights reports whether weights on the edges reach the model.
func (s Spec) UsesEdgeWeights() bool {
	return slices.ContainsFunc(Compile(s, Options{}).Weightings, Weighting.Weighs)
}

// Layout returns the places of the model's tensors.
func (s Spec) Layout() Layout { return Compile(s, Options{}).Layout }

// Initial returns fresh weights, drawn as PyG draws them.
func (s Spec) Initial(seed uint64) []float32 {
	layout := s.Layout()
	weights := make([]float32, layout.Size)
	random := rand.New(rand.NewPCG(seed, uint64(keyed.New(seed, keyed.Initialising))))
	for _, tensor := range layout.Tensors {
		values := tensor.Span.In(weights)
		for i := range values {
			// The conversion forbids a fused multiply-add, which would differ between machines.
			values[i] = float32(tensor.centre + float64(tensor.bound*(2*random.Float64()-1)))
		}
	}
	return weights
}
