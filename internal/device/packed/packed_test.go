package packed

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

func received(r *Rows) []float32 {
	sent := bytes.Join(r.Message(), nil)
	message := make([]float32, len(sent)/4)
	copy(pages.Bytes(message), sent)
	return message
}

func TestRowsCrossWholeAndGradientsReturnWhereTheyAreNotZero(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, cols := rapid.IntRange(1, 6).Draw(t, "rows"), rapid.IntRange(1, 70).Draw(t, "cols")
		dense := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0, 0, 1e-40, -2, 3}), count*cols, count*cols).Draw(t, "values")
		picks := rapid.SliceOfN(rapid.Int32Range(0, int32(count-1)), 0, 9).Draw(t, "picks")
		sent := New(len(picks), cols, nil)
		for _, pick := range picks {
			sent.Append(dense[int(pick)*cols:])
		}

		got, err := Decode(received(sent), len(picks), cols)
		require.NoError(t, err)
		gradient := make([]float32, cols)
		for column := range gradient {
			gradient[column] = float32(column + 1)
		}
		for i, pick := range picks {
			row := make([]float32, cols)
			got.AddTo(row, i)
			require.Equal(t, dense[int(pick)*cols:][:cols], row)
		}
		for i := range picks {
			got.Overwrite(i, gradient)
		}
		require.NoError(t, sent.SetValues(got.Values))
		for i, pick := range picks {
			row := make([]float32, cols)
			sent.AddTo(row, i)
			for column, value := range dense[int(pick)*cols:][:cols] {
				if value != 0 {
					value = gradient[column]
				}
				require.Equal(t, value, row[column])
			}
		}
	})
}

func TestAMessageOfAnotherLengthIsRefused(t *testing.T) {
	r := New(2, 3, nil)
	r.Append([]float32{0, 1, 2})
	r.Append([]float32{0, 0, 3})
	message := received(r)
	require.Len(t, message, 3+2)
	_, err := Decode(message[1:], 2, 3)
	require.ErrorContains(t, err, "got 2 values for rows that have 3")
	_, err = Decode(message[4:], 2, 3)
	require.ErrorContains(t, err, "too few")
}
