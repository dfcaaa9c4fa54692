package runfolder

import (
	"cmp"
	"encoding/json"
	"io"
	"os"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/graph"
)

// Summary is summary.json. It is written last, so it marks a finished run.
type Summary struct {
	// Warnings are sentences that put the scores in doubt. A run writes a list, never null.
	Warnings []string `json:"warnings"`

	Graph     Graph          `json:"graph"`
	Partition PartitionStats `json:"partition"`
	Mode      string         `json:"mode"`
	Device    string         `json:"device"`
	Recipe    string         `json:"recipe"`
	Seed      uint64         `json:"seed"`
	Metric    string         `json:"metric"` // what chose the epoch
	Inductive bool           `json:"inductive"`
	Task      string         `json:"task"`
	Fanout    []int          `json:"fanout,omitempty"`
	BatchSize int            `json:"batch_size,omitempty"`

	// Link is set for the link task. The teacher's scores are then a linear probe's.
	Link *Link `json:"link,omitempty"`
	// Recommend is set for the task of that name.
	Recommend *Recommend `json:"recommend,omitempty"`

	Teacher *Model `json:"teacher"`
	Student *Model `json:"student,omitempty"`
	// MajorityBaseline is the test accuracy of always answering with the
	// commonest training class.
	MajorityBaseline float64   `json:"majority_baseline"`
	Baselines        Baselines `json:"baselines,omitempty"`
	// BaselinesLeftOut gives the reason for each of the task's that was not computed.
	BaselinesLeftOut map[string]string `json:"baselines_left_out,omitempty"`

	// Importance lists the columns and then the relations that matter most, the strongest first.
	Importance []Importance `json:"importance,omitempty"`

	// Trials lists the settings that competed to be the teacher's, if any did.
	Trials []Trial `json:"trials,omitempty"`

	Parts   []Part   `json:"parts"`
	Workers []Worker `json:"workers"`
	// SlowestWorker indexes the worker that computed longest, when it kept the
	// others waiting.
	SlowestWorker *int        `json:"slowest_worker,omitempty"`
	Bottleneck    *Bottleneck `json:"bottleneck,omitempty"`
	// Network is nil if nothing went from host to host.
	Network     *Network `json:"network,omitempty"`
	Coordinator Process  `json:"coordinator"`
	WallSeconds float64  `json:"wall_seconds"`
	// Notes are sentences that a reader of the figures should know.
	Notes []string `json:"notes,omitempty"`
}

// LargestWorkerMiB returns the highest of the workers' peaks.
func (s *Summary) LargestWorkerMiB() (largest float64) {
	for _, worker := range s.Workers {
		largest = max(largest, worker.PeakRSSMiB)
	}
	return largest
}

// Noun returns what the nodes are to the user.
func (g Graph) Noun() string { return graph.Noun(g.Rows || g.Tables != nil) }

// Link holds the results of embeddings. An AUC is the ROC AUC of held-out
// edges against as many pairs without one.
type Link struct {
	Width      int     `json:"embedding_size"`
	TrainEdges int     `json:"train_edges"`
	ValEdges   int     `json:"val_edges"`
	TestEdges  int     `json:"test_edges"`
	ValAUC     float64 `json:"val_auc"`
	TestAUC    float64 `json:"test_auc"`
	// ProbeAccuracy is a linear probe's on the test nodes; nil without labels.
	ProbeAccuracy *float64 `json:"probe_accuracy,omitempty"`
}

// Graph describes the data set.
type Graph struct {
	Name      string `json:"name"`
	Hash      string `json:"hash"` // of its content and split
	Synthetic bool   `json:"synthetic"`
	Directed  bool   `json:"directed"`
	// Rows says that the nodes are the rows of a table of edges.
	Rows  bool `json:"rows,omitempty"`
	Nodes int  `json:"nodes"`
	Edges int  `json:"edges"` // distinct pairs without self loops
	// Tables is the schema of a database, whose rows are then the nodes.
	Tables []Table `json:"tables,omitempty"`
	// SelfLoops and RepeatedEdges count the listed edges that were merged away.
	SelfLoops     int `json:"self_loops"`
	RepeatedEdges int `json:"repeated_edges"`
	Features      int `json:"features"`
	// LabelType says which is set: the classes, the Tags, or the name of the Number.
	LabelType graph.LabelType `json:"label_type,omitempty"`
	Tags      []string        `json:"tags,omitempty"`
	Number    string          `json:"number,omitempty"`
	// LongTail says that the number's logarithm was learnt.
	LongTail   bool     `json:"long_tail,omitempty"`
	Classes    int      `json:"classes"`
	ClassNames []string `json:"class_names"`
	// PositiveClass is set when there are two classes.
	PositiveClass string `json:"positive_class,omitempty"`
	TrainNodes    int    `json:"train_nodes"`
	ValNodes      int    `json:"val_nodes"`
	TestNodes     int    `json:"test_nodes"`
	// Periods is nil without times.
	Periods []graph.SplitPeriod `json:"periods,omitempty"`
	Inputs  []Input             `json:"inputs,omitempty"`
	// Unused names the columns that had no role and gave no features.
	Unused []string `json:"unused_columns,omitempty"`
}

// PartitionStats describes the split into parts.
type PartitionStats struct {
	K           int     `json:"k"`
	CutFraction float64 `json:"cut_fraction"`
	CutEdges    int     `json:"cut_edges"`
	// DroppedEdges is CutEdges in local and isolated modes, and 0 in exact.
	DroppedEdges int     `json:"dropped_edges"`
	Seconds      float64 `json:"seconds"`
	Sizes        []int   `json:"sizes"`
	// Folder is set when the parts lie outside the run's folder.
	Folder string `json:"folder,omitempty"`
}

// Model holds the results of the teacher or the student. In isolated mode,
// sizes are those of one part's model and scores are pooled over nodes.
type Model struct {
	Architecture string `json:"architecture"`
	Layers       int    `json:"layers"`
	Hidden       int    `json:"hidden"`
	Parameters   int    `json:"parameters"`
	Bytes        int64  `json:"bytes"` // of its file

	ValAccuracy  float64 `json:"val_accuracy"`
	TestAccuracy float64 `json:"test_accuracy"`
	Val          Scores  `json:"val"`
	Test         Scores  `json:"test"`
	// TestScore is by the run's metric. It is nil where the test examples leave that undefined.
	TestScore *Estimate `json:"test_score,omitempty"`
	// Withheld is set for an MLP student, whose test scores then cover only
	// nodes that its distillation never saw.
	Withheld *Withheld `json:"withheld,omitempty"`

	// Temperature divides the logits before probabilities are taken.
	Temperature float64 `json:"temperature,omitempty"`
	// Threshold is the score from which a node is called positive, when one
	// was chosen.
	Threshold float64 `json:"threshold,omitempty"`

	Epochs       int     `json:"epochs"` // 0 for a teacher taken from another run
	BestEpoch    int     `json:"best_epoch"`
	EpochSeconds float64 `json:"epoch_seconds"`
	TrainSeconds float64 `json:"train_seconds"`
	// InferenceSeconds is one pass of the workers over all nodes.
	InferenceSeconds float64 `json:"inference_seconds"`
	// InferenceMiB estimates that pass in one process: weights and activations.
	InferenceMiB float64 `json:"inference_mib"`
}

// Withheld puts an MLP student's test accuracy in context.
type Withheld struct {
	Nodes           int     `json:"nodes"`
	TeacherAccuracy float64 `json:"teacher_accuracy,omitzero"` // on the same nodes
	// The other test nodes, for which the student saw the teacher's answer.
	SeenNodes           int     `json:"seen_nodes"`
	SeenAccuracy        float64 `json:"seen_accuracy,omitzero"`
	SeenTeacherAccuracy float64 `json:"seen_teacher_accuracy,omitzero"`
	// Without classes, the run's metric takes the place of accuracy.
	TeacherScore     *float64 `json:"teacher_score,omitempty"`
	SeenScore        *float64 `json:"seen_score,omitempty"`
	SeenTeacherScore *float64 `json:"seen_teacher_score,omitempty"`
}

// Figures returns the three by the run's Yardstick.
func (w *Withheld) Figures() (teacher, seen, seenTeacher float64) {
	return *cmp.Or(w.TeacherScore, &w.TeacherAccuracy), *cmp.Or(w.SeenScore, &w.SeenAccuracy),
		*cmp.Or(w.SeenTeacherScore, &w.SeenTeacherAccuracy)
}

// Part describes one part and how its test nodes fared.
type Part struct {
	Nodes      int `json:"nodes"`
	Halo       int `json:"halo"`
	CutEdges   int `json:"cut_edges"` // edges that reach it from other parts
	TrainNodes int `json:"train_nodes"`
	ValNodes   int `json:"val_nodes"`
	TestNodes  int `json:"test_nodes"`
	// The accuracies are nil when there is nothing to score.
	TeacherAccuracy *float64 `json:"teacher_accuracy,omitempty"`
	StudentAccuracy *float64 `json:"student_accuracy,omitempty"`
	// Without classes, the run's metric takes their place.
	TeacherScore *float64 `json:"teacher_score,omitempty"`
	StudentScore *float64 `json:"student_score,omitempty"`
	// Flag says, in isolated mode, which labels the part lacks.
	Flag string `json:"flag,omitempty"`
}

// Process holds what is measured of every process.
type Process struct {
	PeakRSSMiB float64 `json:"peak_rss_mib"`
}

// Worker holds one worker's share of the run.
type Worker struct {
	Name  string `json:"name"` // its process in memory.jsonl
	Cores []int  `json:"cores"`
	Parts []int  `json:"parts"`
	Process
	// The estimates were made before training. A worker that joined later has none.
	EstimatedMiB       float64 `json:"estimated_mib,omitempty"`
	EstimatedDeviceMiB float64 `json:"estimated_device_mib,omitempty"`
	ComputeSeconds     float64 `json:"compute_seconds"`
	WaitSeconds        float64 `json:"wait_seconds"`
	SentBytes          int64   `json:"sent_bytes"`
	DirectBytes        int64   `json:"direct_bytes,omitempty"`
	RelayedBytes       int64   `json:"relayed_bytes,omitempty"`
	GPU                string  `json:"gpu,omitempty"`
	PeakDeviceMiB      float64 `json:"peak_device_mib,omitempty"`
	// What training steps read and wrote of scratch files: the disk's work if the system cached none of them.
	ScratchReadBytes    int64 `json:"scratch_read_bytes,omitempty"`
	ScratchWrittenBytes int64 `json:"scratch_written_bytes,omitempty"`
}

func (f Folder) summary() string { return f.join("summary.json") }

// Finished reports whether the run came to its end.
func (f Folder) Finished() bool { return exists(f.summary()) }

// WriteSummary writes summary.json.
func (f Folder) WriteSummary(summary *Summary) error {
	return WriteFile(f.summary(), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	})
}

// ReadSummary reads summary.json.
func (f Folder) ReadSummary() (*Summary, error) {
	if !f.Finished() {
		return nil, cmp.Or(f.CheckBegun(), fault.Inputf("%s is not a finished run; go on with it by `coordinator resume %[1]s`", f))
	}
	text, err := os.ReadFile(f.summary())
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	summary := new(Summary)
	if err := json.Unmarshal(text, summary); err != nil {
		return nil, fault.Inputf("%s: %w", f.summary(), err)
	}
	if summary.Teacher == nil {
		return nil, fault.Inputf("%s describes no teacher, so it is not a run's summary", f.summary())
	}
	return summary, nil
}
