package coordinator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kerf-gnn/kerf/coordinator/config"
	"github.com/kerf-gnn/kerf/internal/host/affinity"
	"github.com/kerf-gnn/kerf/internal/metric"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// allWarnings returns what puts the figures in doubt, those about the data first. It is never nil.
func (r *run) allWarnings(s *runfolder.Summary) []string {
	warnings := append([]string{}, r.parts.Warnings...)
	warnings = append(warnings, r.warnings...)
	if s.Graph.ValNodes == 0 && r.config.Traits().Supervised {
		warnings = append(warnings, "there are no validation "+s.Graph.Noun()+"s, so the last epoch is kept and nothing is calibrated")
	}
	if s.Graph.TestNodes == 0 && r.config.Traits().Supervised {
		warnings = append(warnings, "there are no test "+s.Graph.Noun()+"s to score")
	}
	if r.parts.Staged && !r.parts.Graph.Timed() {
		warnings = append(warnings, "these parts are split by time, but a node in them sees later nodes and edges of its period, "+
			"so the scores are too high; cut them anew with --time-column")
	}
	warnings = append(warnings, unbeatenBaseline(s)...)
	flagged := map[string][]int{}
	for index, part := range s.Parts {
		flagged[part.Flag] = append(flagged[part.Flag], index)
	}
	delete(flagged, "")
	for _, flag := range slices.Sorted(maps.Keys(flagged)) {
		warnings = append(warnings, fmt.Sprintf("part %s has %s", affinity.FormatList(flagged[flag]), flag))
	}
	return warnings
}

// caveats returns what a reader of the figures should know.
func (r *run) caveats(s *runfolder.Summary) (notes []string) {
	addf := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	addf(s.Graph.Synthetic, "The graph is synthetic, so its accuracy says nothing about real data.")
	addf(s.Mode != config.Exact, "Mode %s dropped %d of %d edges.", s.Mode, s.Partition.DroppedEdges, s.Graph.Edges)
	addf(r.source != nil, "The teacher is that of %s.", r.config.TeacherRun)
	if s.Student != nil && s.Student.Withheld != nil {
		w, format := s.Student.Withheld, metric.Of(s.Yardstick()).Format
		teacher, seen, seenTeacher := w.Figures()
		addf(true, "The student is scored on the %d test %ss that its distillation never saw (the teacher has %s on them). "+
			"On the %d that it saw it has %s (the teacher %s).",
			w.Nodes, s.Graph.Noun(), format(teacher), w.SeenNodes, format(seen), format(seenTeacher))
	}
	addf(studentLags(s), "The student is clearly behind its teacher. `coordinator --teacher %s --student-hidden WIDTH` distils a wider one.", r.folder)
	if s.SlowestWorker != nil {
		addf(true, "%s was the slowest, and kept the others waiting.", s.Workers[*s.SlowestWorker].Name)
	}
	return notes
}

// studentLags reports whether a narrower student's test score is worse than its teacher's by more than both intervals allow.
func studentLags(s *runfolder.Summary) bool {
	if s.Student == nil || s.Student.Withheld != nil || s.Student.Hidden >= s.Teacher.Hidden {
		return false
	}
	teacher, student := s.Teacher.TestScore, s.Student.TestScore
	if teacher == nil || student == nil {
		return false
	}
	if metric.Of(s.Metric).LowerIsBetter {
		return student.Low > teacher.High
	}
	return student.High < teacher.Low
}
