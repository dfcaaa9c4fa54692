package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/transport/wire"
	"github.com/kerf-gnn/kerf/worker"
)

// features holds what a run can be asked for, with the flags of those that are only flags.
var features = map[string]string{
	"sampled": "--fanout 4,4 --batch-size 600", "gat": "--gnn gat --heads 2", "isolated": "--mode isolated",
	"inductive": "--inductive", "mlp": "--student mlp", "link": "--task link --embedding-size 16",
	"recommend": "--task recommend --embedding-size 8 --eval-every 12",
	"edge":      "--task edge --time-column time --label-delay 0 --skip",
	"database":  "--target churn.churned --norm layer",
	"number":    "--label-type number", "tags": "--label-type tags", "labels": "--label-input",
	"budget": "--memory-budget 200MiB", "raced": "--tune 2",
	"tables": "", "remote": "", "resumed": "", "taught": "", "warm": "", "int8": "",
}

// Every pair of features is in one of these, or is a clash.
var (
	combinations = []string{
		"tables sampled gat isolated inductive mlp remote resumed taught int8 labels budget",
		"tables sampled gat link remote resumed raced budget",
		"tables sampled gat recommend remote resumed raced budget",
		"tables sampled gat edge isolated mlp remote resumed taught int8 number budget",
		// The first leaves halos, a GNN student and the teacher's own training untried.
		"sampled gat inductive remote resumed int8 raced labels",
		"tables isolated remote resumed int8 tags taught labels",
		"tables edge tags raced warm",
		"tables number inductive labels warm",
		"tables link number", "tables link tags", // the label is then left out
		"database number raced taught",
		"database tags sampled gat inductive mlp remote resumed int8 budget raced warm",
	}
	// Those of two flags are refused here. link_test.go, recommend_test.go and warmstart_test.go have the others.
	clashes = []string{
		"link isolated", "link inductive", "link mlp", "link taught", "link int8", "link recommend", "link warm",
		"link labels", "link database",
		"recommend isolated", "recommend inductive", "recommend mlp", "recommend taught", "recommend int8", "recommend warm",
		"recommend labels", "recommend number", "recommend tags", "recommend database",
		"edge link", "edge recommend", "edge inductive", "edge labels", "edge database",
		"database tables", "database isolated", "database labels",
		"isolated raced", "isolated warm", "taught warm", "number tags",
	}
)

func TestFeaturesWorkTogether(t *testing.T) {
	for a := range features {
		for b := range features {
			holds := func(row string) bool { return strings.Contains(row, a) && strings.Contains(row, b) }
			require.True(t, slices.ContainsFunc(slices.Concat(combinations, clashes), holds), "%s with %s is not tried", a, b)
		}
	}
	t.Setenv(wire.SecretVariable, string(wire.NewSecret()))
	for _, row := range combinations {
		t.Run(row, func(t *testing.T) { combine(t, strings.Fields(row)) })
	}
}

func TestFeaturesThatClashAreRefusedAtOnce(t *testing.T) {
	for _, clash := range clashes {
		names := strings.Fields(clash)
		if features[names[0]] == "" || features[names[1]] == "" {
			continue
		}
		_, files := dataFor(t, names)
		run := newResult(t)
		command(t, files, features[names[0]], features[names[1]], "--out", run).ends(fault.BadInput)
		require.NoDirExists(t, run.String(), clash)
	}
}

// dataFor returns the tables that some features need, and the flags that name them.
func dataFor(t *testing.T, names []string) (data dataset.Options, flags []any) {
	word := clubName
	if slices.Contains(names, "number") {
		word = func(class int) string { return fmt.Sprint(10*class, ".5") }
	} else if slices.Contains(names, "tags") {
		word = func(class int) string { return fmt.Sprintf("own%d;shared%d", class, class/2) }
	}
	either := func(holds bool, _ string) string { return word(map[bool]int{true: 2}[holds]) }
	switch {
	case slices.Contains(names, "database"):
		data.Tables = t.TempDir()
		require.NoError(t, os.CopyFS(data.Tables, os.DirFS("../../examples/shop")))
		churn := filepath.Join(data.Tables, "churn.csv")
		reworded := strings.NewReplacer("true", either(true, ""), "false", either(false, "")).Replace(string(read(t, churn)))
		require.NoError(t, os.WriteFile(churn, []byte(reworded), 0o666))
		return data, []any{"--tables", runfolder.Folder(data.Tables)}
	case slices.Contains(names, "edge"):
		data = cardPayments(t, 1200, either)
	default:
		data = clubs(t, word)
	}
	return data, []any{"--nodes", runfolder.Folder(data.Nodes), "--edges", runfolder.Folder(data.Edges)}
}

// combine requires that a run with some features learns, that it learns what a
// plain local run of the same models does, and that its student can be deployed.
func combine(t *testing.T, names []string) {
	has := func(name string) bool { return slices.Contains(names, name) }
	var data dataset.Options
	epochs := "--epochs 12"
	if has("database") && has("number") { // it leaves the mean only after some twenty
		epochs = "--epochs 60"
	}
	settings := []any{"--k 3 --recipe none --hidden 16 --lr 0.03", epochs}
	student := []any{"--student-hidden 8 --student-epochs 12 --student-lr 0.05"}
	if has("tables") || has("database") {
		var files []any
		data, files = dataFor(t, names)
		settings = append(settings, files)
	}
	for _, name := range names {
		if name == "mlp" {
			student = append(student, features[name])
		} else {
			settings = append(settings, features[name])
		}
	}
	plain, run := train(t, settings, student), newResult(t)

	phases := []runfolder.Phase{runfolder.Teacher, runfolder.Student}
	if has("link") || has("recommend") {
		phases = phases[:1]
	}
	if has("taught") {
		settings, phases = []any{"--teacher", plain}, phases[1:]
	}
	if has("warm") {
		settings = []any{"--k 3 --epochs 12 --init-from", plain}
		plain = train(t, settings, student)
	}
	workers := "--workers 2"
	if has("budget") && (has("taught") || has("warm")) {
		workers += " " + features["budget"]
	}
	if has("remote") {
		workers += " --remote-workers 1 --listen 127.0.0.1:0"
	}
	start := func(p *process) *process {
		if p.start(); has("remote") {
			p.lendWorker()
		}
		return p
	}
	p := command(t, settings, student, workers, "--out", run)
	if has("resumed") {
		start(p.slowed())
		run.reach(phases[0], 2)
		p.stop(os.Interrupt, fault.Interrupted)
		p = command(t, "resume", run)
	}
	start(p).ends(fault.Done)

	summary := run.summary()
	if has("remote") {
		require.NotEmpty(t, summary.Workers[2].Parts)
	}
	for _, phase := range phases {
		require.InEpsilonSlice(t, slices.Sorted(slices.Values(plain.losses(phase))), slices.Sorted(slices.Values(run.losses(phase))), 1e-2, phase)
	}
	if has("link") {
		require.Greater(t, summary.Link.TestAUC, 0.65)
		return
	}
	if has("recommend") {
		require.Positive(t, summary.Baselines["popularity"].TeacherLead.Low)
		sameLists(t, plain.recommendations(), run.recommendations())
		return
	}
	teacherLead, studentLead := 2.0, 1.5
	if has("edge") { // of two classes, the commoner has two thirds
		teacherLead, studentLead = 1.1, 1.1
	}
	if has("number") || has("tags") {
		require.Positive(t, summary.Baselines["constant"].TeacherLead.Low)
	} else {
		require.Greater(t, summary.Teacher.TestAccuracy, teacherLead*summary.MajorityBaseline)
		require.Greater(t, summary.Student.TestAccuracy, studentLead*summary.MajorityBaseline)
	}

	source, part, ofPart := predict.Source{Model: run.Model(runfolder.Student), Data: data}, -1, ""
	if has("isolated") {
		part, ofPart = 1, "--part 1"
		source = predict.Source{Model: run.PartModel(1, runfolder.Student), Part: filepath.Join(run.PartitionsOf(summary), "part-1.zst")}
	}
	exact := predicted(t, source)
	if has("number") || has("tags") {
		run.answersRepeatedBy(exact, part)
	} else {
		run.repeatedBy(exact, part)
	}
	if has("int8") {
		source.Model = string(run.path("int8.safetensors"))
		command(t, "export", run, "--format int8", ofPart, "--out", runfolder.Folder(source.Model)).ends(fault.Done)
		same := 0
		for node, row := range predicted(t, source) {
			if sameAnswer(row[1], exact[node][1], 0.5) {
				same++
			}
		}
		require.Greater(t, same, len(exact)*97/100)
	}
}

// sameAnswer lets amounts differ a little.
func sameAnswer(a, b string, tolerance float64) bool {
	first, errA := strconv.ParseFloat(a, 64)
	second, errB := strconv.ParseFloat(b, 64)
	return a == b || errA == nil && errB == nil && math.Abs(first-second) < tolerance
}

// answersRepeatedBy is repeatedBy for the answers alone.
func (r result) answersRepeatedBy(rows [][]string, part int) {
	wanted := slices.DeleteFunc(r.predictions(), func(row runfolder.Prediction) bool { return part >= 0 && row.Part != part })
	require.Len(r.t, rows, len(wanted))
	for i, want := range wanted {
		require.True(r.t, sameAnswer(want.Student, rows[i][1], 1e-2), "%v is not %s", rows[i], want.Student)
	}
}

func clubName(club int) string { return fmt.Sprint("club ", club) }

// clubs writes tables of people whose club shows, with noise, in their columns and in whom they know.
func clubs(t *testing.T, word func(club int) string) dataset.Options {
	const people, count = 1200, 4
	random := rand.New(rand.NewPCG(1, 2))
	var nodes, edges strings.Builder
	for node := range people {
		club := node % count
		town := []int{club, club, random.IntN(count)}[random.IntN(3)]
		fmt.Fprintf(&nodes, "u-%d,%.1f,town %d,%s\n", node, 30+8*(float64(club)+random.NormFloat64()), town, word(club))
		for range 4 {
			fmt.Fprintf(&edges, "u-%d,u-%d\n", node, (node+count*(1+random.IntN(40)))%people)
		}
		fmt.Fprintf(&edges, "u-%d,u-%d\n", node, (node+1+random.IntN(3))%people)
	}
	return dataset.Options{
		Nodes: string(write(t, "nodes.csv", "id,age,town,label\n"+nodes.String())),
		Edges: string(write(t, "edges.csv", "source,target\n"+edges.String())),
	}
}

var joinAddress = regexp.MustCompile(`--join (\S+)\n`)

// lendWorker follows the process's join line, as a host with no parts in its cache would.
func (p *process) lendWorker() {
	eventually(p.t, "the join line", func() bool { return joinAddress.MatchString(p.stderr.String()) })
	options := worker.JoinOptions{
		URL: joinAddress.FindStringSubmatch(p.stderr.String())[1], Cores: fmt.Sprint(lastCore(p.t)),
		Wait: patience, Linger: patience, CacheDir: p.t.TempDir(),
	}
	var host sync.WaitGroup
	host.Go(func() { p.t.Log("the other host ended with", worker.Join(p.t.Context(), options)) })
	p.t.Cleanup(host.Wait)
}
