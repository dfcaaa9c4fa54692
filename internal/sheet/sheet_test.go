package sheet

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestOnlyFormulasAreGuarded(t *testing.T) {
	for _, text := range []string{"", "007", "-7", "@ann", "+44 20", "Ann Lee", "'quoted'"} {
		require.Equal(t, text, Guard(text))
	}
	for _, text := range []string{"=1+1", " =A1", "@SUM(A1)", "-2+cmd|x"} {
		require.Equal(t, "'"+text, Guard(text))
	}
}

func TestUnguardUndoesGuard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[' =+@(a1-]{0,6}`).Draw(t, "text")
		require.Equal(t, text, Unguard(Guard(text)))
	})
}
