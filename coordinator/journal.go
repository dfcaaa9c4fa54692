package coordinator

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/kerf-gnn/kerf/coordinator/fleet"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/host/launch"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/partition/metis"
)

// journal tells of a run as it goes: on the terminal, in the log, and in the
// files of epochs and of memory.
type journal struct {
	notes   io.Writer
	log     *zap.Logger
	logFile *os.File
	began   time.Time // moved back by the time spent before a resume

	metrics *runfolder.Appender[runfolder.Epoch]
	epochs  []runfolder.Epoch

	warnings []string // the coordinator's own; those about the data are in the parts

	stop    chan struct{}
	sampler sync.WaitGroup
	mu      sync.Mutex // guards the rest
	memory  *runfolder.Appender[runfolder.MemorySample]
	phase   runfolder.Phase
	members func() []fleet.Member
}

func openJournal(folder runfolder.Folder, notes io.Writer) (*journal, error) {
	j := &journal{notes: notes, began: time.Now(), stop: make(chan struct{})}
	samples, err := folder.Memory().Read()
	if err != nil {
		return nil, err
	}
	if len(samples) > 0 {
		j.began = j.began.Add(-time.Duration(samples[len(samples)-1].Seconds * float64(time.Second)))
	}
	if j.memory, err = folder.Memory().Open(samples); err != nil {
		return nil, err
	}
	j.logFile, err = os.OpenFile(filepath.Join(folder.Logs(), "coordinator.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		j.memory.Close()
		return nil, err
	}
	j.log = launch.NewLog(j.logFile)
	j.enter(runfolder.Load)
	j.sampler.Go(j.keepSampling)
	return j, nil
}

func (j *journal) close() {
	close(j.stop)
	j.sampler.Wait()
	j.memory.Close()
	j.logFile.Close()
	if j.metrics != nil {
		j.metrics.Close()
	}
}

// seconds returns how long the run has taken.
func (j *journal) seconds() float64 { return time.Since(j.began).Seconds() }

// sayf tells both the user and the log.
func (j *journal) sayf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	j.log.Info(message)
	fmt.Fprintln(j.notes, message)
}

// warnf prints a warning, and keeps it for the summary.
func (j *journal) warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	j.warnings = append(j.warnings, warning)
	j.sayf("warning: %s", warning)
}

func (j *journal) record(epoch runfolder.Epoch) error {
	j.epochs = append(j.epochs, epoch)
	return j.metrics.Append(epoch)
}

func (j *journal) enter(phase runfolder.Phase) {
	j.log.Info("phase", zap.String("name", string(phase)))
	j.mu.Lock()
	j.phase = phase
	j.mu.Unlock()
	j.sample()
}

// watch adds the workers to the samples.
func (j *journal) watch(members func() []fleet.Member) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.members = members
}

// keepSampling slows down as the run ages, so that a week's file stays small.
func (j *journal) keepSampling() {
	const leastGap, samplesPerAge = 100 * time.Millisecond, 200
	for {
		select {
		case <-j.stop:
			return
		case <-time.After(max(leastGap, time.Since(j.began)/samplesPerAge)):
			j.sample()
		}
	}
}

func (j *journal) sample() {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := float64(time.Since(j.began).Milliseconds()) / 1000
	add := func(process string, bytes, onDevice int64) {
		if bytes > 0 {
			// A lost sample is no reason to end a run.
			_ = j.memory.Append(runfolder.MemorySample{Seconds: now, Process: process, Phase: j.phase, RSSMiB: mebibytes(bytes), DeviceMiB: mebibytes(onDevice)})
		}
	}
	own, _ := affinity.Resident()
	add(runfolder.CoordinatorProcess, own, 0)
	add(runfolder.MetisProcess, metis.Resident(), 0)
	if j.members != nil {
		for _, member := range j.members() {
			add(member.Name, member.Usage.RSS, member.Usage.Device)
		}
	}
}

// mebibytes rounds to a tenth.
func mebibytes(bytes int64) float64 { return float64((bytes*10+1<<19)>>20) / 10 }
