package spreadsheet

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSafeCell(t *testing.T) {
	for _, text := range []string{"", "007", "-5", "+4.5", "-", "9007199254740993", "Ann Lee", "a=b", "'x", "-1e+05",
		"@ann", "@zoë@example.org", "-Xy_z", "+44 20", "+1 (555) 010-9999"} {
		require.Equal(t, text, SafeCell(text))
	}
	for _, text := range []string{"=1+1", " =A1", "@SUM(A1)", "-2+3", "+cmd|x", "\tx", "-[b]s!A1", "@SUM (1)", "'=1+1"} {
		require.Equal(t, "'"+text, SafeCell(text))
	}
}
