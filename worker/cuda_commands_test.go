//go:build kerfcuda

package worker_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// short trains on the demo graph, without batch norm, through which rounding would grow.
const short = "--recipe none --student-epochs 2 --input-dropout 0.1 "

// bothCards are the stand-in's, of which gpu-check shows only one.
const bothCards = "CUDA_VISIBLE_DEVICES=0,1"

// program is a command from the folder KERF_BIN, which scripts/cuda/test and scripts/gpu-check fill.
func program(t *testing.T, name, words string, environment ...string) *exec.Cmd {
	require.NotEmpty(t, os.Getenv("KERF_BIN"), "KERF_BIN must name the folder of coordinator, worker and worker-cuda")
	command := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KERF_BIN"), name), strings.Fields(words)...)
	command.Dir, command.Env = t.TempDir(), append(append(os.Environ(), "KERF_TOKEN=a-secret-for-this-test"), environment...)
	return command
}

func coordinator(t *testing.T, words string, environment ...string) *exec.Cmd {
	for flag, value := range map[string]string{" --hidden ": "16", " --epochs ": "4", " --k ": "2"} {
		if !strings.Contains(" "+words, flag) {
			words += flag + value
		}
	}
	return program(t, "coordinator", short+words+" --data-dir . --out run", environment...)
}

func folderOf(command *exec.Cmd) runfolder.Folder {
	return runfolder.Folder(filepath.Join(command.Dir, "run"))
}

func train(t *testing.T, words string, environment ...string) runfolder.Folder {
	command := coordinator(t, words, environment...)
	said, err := command.CombinedOutput()
	require.NoError(t, err, "%s", said)
	return folderOf(command)
}

func lossesOf(t *testing.T, run runfolder.Folder) (losses []float64) {
	epochs, err := run.Metrics().Read()
	require.NoError(t, err)
	for _, epoch := range epochs {
		losses = append(losses, epoch.Loss)
	}
	return losses
}

func sameLosses(t *testing.T, want, got runfolder.Folder) {
	require.GreaterOrEqual(t, len(lossesOf(t, want)), 6)
	require.InEpsilonSlice(t, lossesOf(t, want), lossesOf(t, got), 1e-3)
}

// logsOf returns those of all processes.
func logsOf(t *testing.T, run runfolder.Folder) (all string) {
	files, err := filepath.Glob(filepath.Join(run.Logs(), "*"))
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		all += string(text)
	}
	require.Contains(t, all, "prepared")
	return all
}

func TestTwoWorkersTrainAsOnTheCPU(t *testing.T) {
	// Pooling gets few steps: over many, rounding flips a maximum, and even two runs on the CPU part ways.
	for _, flags := range []string{"--gnn gat --attn-dropout 0.2", "--gnn sage --aggregator pool", "--gnn sage --fanout 3,3 --batch-size 512", "--mode local"} {
		t.Run(flags, func(t *testing.T) {
			run := train(t, flags+" --workers 2 --device cuda")
			sameLosses(t, train(t, flags), run)
			summary, err := run.ReadSummary()
			require.NoError(t, err)
			require.Len(t, summary.Workers, 2)
			report, err := os.ReadFile(run.Report())
			require.NoError(t, err)
			for _, worker := range summary.Workers {
				require.Contains(t, worker.GPU, "GPU")
				require.Positive(t, worker.PeakDeviceMiB)
				require.Contains(t, string(report), worker.GPU)
			}
			require.NotContains(t, logsOf(t, run), "not the foreseen ones")
		})
	}
}

func TestTheEstimateIsNearWhatIsTaken(t *testing.T) {
	for _, flags := range []string{"--gnn gcn --workers 2", "--gnn sage --workers 1", "--gnn gat --workers 2", "--gnn gcnii --workers 1"} {
		command := coordinator(t, flags+" --device cuda --layers 3 --hidden 128 --norm batch --epochs 1 --student none")
		said, err := command.CombinedOutput()
		require.NoError(t, err, "%s", said)
		_, rest, _ := strings.Cut(string(said), "worker-0 will take about ")
		var estimate float64
		_, err = fmt.Sscan(rest, &estimate)
		require.NoError(t, err, "%s", said)
		summary, err := folderOf(command).ReadSummary()
		require.NoError(t, err)
		require.InEpsilon(t, summary.Workers[0].PeakDeviceMiB, estimate, 0.2, flags)
	}
}

func TestOneWorkerTakesOneJobAfterAnother(t *testing.T) {
	sameLosses(t, train(t, "--mode isolated --workers 1"), train(t, "--mode isolated --workers 1 --device cuda"))
}

func TestAGPUJoinsARunOnTheCPU(t *testing.T) {
	// Both kinds of worker must draw the next batch at the same point between steps.
	for _, flags := range []string{"--gnn gcn", "--gnn sage --fanout 3,3 --batch-size 512"} {
		t.Run(flags, func(t *testing.T) { joinWithAGPU(t, flags) })
	}
}

func joinWithAGPU(t *testing.T, flags string) {
	command := coordinator(t, flags+" --workers 1 --listen 127.0.0.1:0 --remote-workers 1")
	notes, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	var url string
	for lines := bufio.NewScanner(notes); url == "" && lines.Scan(); {
		_, url, _ = strings.Cut(lines.Text(), "worker --join ")
	}
	said, err := program(t, "worker", "--gpu 0 --cache-dir . --join "+url).CombinedOutput()
	require.NoError(t, err, "%s", said)
	said, _ = io.ReadAll(notes)
	require.NoError(t, command.Wait(), "%s", said)

	sameLosses(t, train(t, flags), folderOf(command))
	summary, err := folderOf(command).ReadSummary()
	require.NoError(t, err)
	require.Empty(t, summary.Workers[0].GPU)
	require.Positive(t, summary.Workers[1].PeakDeviceMiB)
}

func refused(t *testing.T, command *exec.Cmd, status int, cause string) {
	said, _ := command.CombinedOutput()
	require.Contains(t, string(said), cause)
	require.Equal(t, status, command.ProcessState.ExitCode())
	require.False(t, folderOf(command).Finished())
}

func TestAMissingProgramOrCardIsNamed(t *testing.T) {
	refused(t, coordinator(t, "--device cuda", "CUDA_VISIBLE_DEVICES="), fault.BadInput, "sees no GPU")
	refused(t, program(t, "worker", "--join nats://127.0.0.1:1 --gpu 99"), fault.BadInput, "there is no GPU 99")

	alone := coordinator(t, "--device cuda", "PATH=")
	image, err := os.ReadFile(alone.Path)
	require.NoError(t, err)
	alone.Path = filepath.Join(alone.Dir, "coordinator")
	require.NoError(t, os.WriteFile(alone.Path, image, 0o755))
	refused(t, alone, fault.BadInput, "make cuda")
}

func TestAMissingDriverOrTooLittleMemoryIsNamed(t *testing.T) {
	onlyOnTheStandIn(t, "can be taken away or shrunk")
	refused(t, coordinator(t, "--device cuda", "LD_PRELOAD="), fault.BadInput, "no NVIDIA driver")
	withAVolta := coordinator(t, "--device cuda", bothCards, "KERF_STANDIN_CAPABILITY=70")
	refused(t, withAVolta, fault.BadInput, "GPU 1: the stand-in, not a GPU has compute capability 7.0")
	refused(t, coordinator(t, "--device cuda --hidden 2048", "KERF_STANDIN_MIB=4"), fault.BadInput, "would need about")
	refused(t, coordinator(t, "--device cuda --hidden 2048", "KERF_STANDIN_FREE_MIB=4"), fault.Failed, "out of device memory")
}
