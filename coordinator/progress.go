package coordinator

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/units"
)

// progress shows a phase's epochs: as a bar on a terminal, otherwise as a line
// for the first and then one a second.
type progress struct {
	notes  io.Writer
	metric metric.Metric
	bar    *progressbar.ProgressBar
	gap    time.Duration
	shown  time.Time

	latest  runfolder.Epoch
	scores  map[string]string // of the latest evaluated epoch, by nameOf
	done    int
	pending bool
}

func newProgress(notes io.Writer, metricName string, total int) *progress {
	p := &progress{notes: notes, metric: metric.Of(metricName), gap: time.Second, scores: map[string]string{}}
	if file, ok := notes.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.gap = 100 * time.Millisecond
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(notes), progressbar.OptionSetWidth(12),
			progressbar.OptionClearOnFinish())
	}
	return p
}

// update takes an epoch that has ended, and how many of the total are behind.
func (p *progress) update(epoch runfolder.Epoch, done int) {
	p.latest, p.done, p.pending = epoch, done, true
	if epoch.ValAccuracy != nil {
		p.scores[nameOf(epoch)] = ", val " + units.Percent(*epoch.ValAccuracy)
	} else if epoch.ValMetric != nil {
		p.scores[nameOf(epoch)] = ", val " + p.metric.Title + " " + p.metric.Format(*epoch.ValMetric)
	}
	switch {
	case time.Since(p.shown) < p.gap:
		return
	case p.bar != nil:
		p.bar.Describe(p.line())
		_ = p.bar.Set(p.done) // it fails only with the terminal
	default:
		fmt.Fprintln(p.notes, p.line())
		p.pending = false
	}
	p.shown = time.Now()
}

func (p *progress) line() string {
	name := nameOf(p.latest)
	return fmt.Sprintf("%s, epoch %d: loss %.4f%s", name, p.latest.Epoch, p.latest.Loss, p.scores[name])
}

// nameOf tells apart the jobs whose epochs take turns.
func nameOf(epoch runfolder.Epoch) string {
	if epoch.Part != nil {
		return fmt.Sprint(epoch.Phase, " of part ", *epoch.Part)
	}
	return string(epoch.Phase)
}

// clear makes room for a message. The next update draws the bar again.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// finish leaves the last epoch as a line.
func (p *progress) finish() {
	p.clear()
	if p.pending {
		fmt.Fprintln(p.notes, p.line())
	}
}
