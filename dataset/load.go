package dataset

import (
	"context"
	"errors"
)

// Load reads the graph that the options name.
func Load(_ context.Context, o Options) (*Graph, error) {
	if o.Dataset != "" || o.Nodes != "" {
		return nil, errors.New("only the demo graph can be loaded")
	}
	return Demo(o.SplitSeed), nil
}
