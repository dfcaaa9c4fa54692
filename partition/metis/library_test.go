package metis

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// needsLibm stands in for a METIS that calls libm without being linked to it, as conda-forge's 5.2.1 does.
const needsLibm = `#include <math.h>
#include <metis.h>
volatile double base = 2;
int METIS_SetDefaultOptions(idx_t *options) { return pow(base, base) == 4 ? METIS_OK : METIS_ERROR; }
`

const callsMETIS = `#include <metis.h>
int main(void) { return METIS_SetDefaultOptions(0) != METIS_OK; }
`

func TestTheLinkerFlagsSuitAMETISThatNeedsLibm(t *testing.T) {
	goWords := func(args ...string) []string {
		printed, err := exec.CommandContext(t.Context(), "go", args...).Output()
		require.NoError(t, err)
		return strings.Fields(string(printed))
	}
	folder := t.TempDir()
	run := func(command ...string) {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = folder
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", printed)
	}
	require.NoError(t, os.WriteFile(filepath.Join(folder, "metis.c"), []byte(needsLibm), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "main.c"), []byte(callsMETIS), 0o600))
	compiler := goWords("env", "CC", "CGO_CPPFLAGS", "CGO_CFLAGS")
	flags := goWords("list", "-f", `{{join .CgoLDFLAGS " "}}`, ".")

	run(append(compiler, "-c", "metis.c", "main.c")...)
	run("ar", "rcs", "libmetis.a", "metis.o")
	run(append([]string{compiler[0], "main.o", "-o", "main", "-L."}, flags...)...)
	run("./main")
}
