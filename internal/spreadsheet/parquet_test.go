package spreadsheet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

func TestTheLibraryReadsWhatIsWrittenAsParquet(t *testing.T) {
	type row struct {
		Node       *int64   `parquet:"node"`
		Kind       *string  `parquet:"kind"`
		Prediction *bool    `parquet:"prediction"`
		Confidence *float64 `parquet:"confidence"`
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, count := range []int{1, 7, 8, 9, 1000, 20000} { // the last fills several row groups
		var table strings.Builder
		table.WriteString("node,kind,prediction,confidence\n")
		want := make([]row, count)
		for i := range want {
			r := row{new(random.Int64() - 1<<62), new(strings.Repeat("é", 1+random.IntN(1000))), new(random.IntN(2) == 0), new(random.Float64())}
			if i > 0 && random.IntN(4) == 0 {
				want[i] = row{Node: r.Node}
				fmt.Fprintf(&table, "%d,,,\n", *r.Node)
				continue
			}
			want[i] = r
			fmt.Fprintf(&table, "%d,%s,%t,%v\n", *r.Node, *r.Kind, *r.Prediction, *r.Confidence)
		}
		var file bytes.Buffer
		require.NoError(t, ToParquet(&file, strings.NewReader(table.String()), false))
		got, err := parquet.Read[row](bytes.NewReader(file.Bytes()), int64(file.Len()))
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}
