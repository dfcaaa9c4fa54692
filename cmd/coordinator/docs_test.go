package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
)

// A command is a line of an indented or a fenced block. The manual's prose never starts a line so.
var (
	shownCommand = regexp.MustCompile(`(?m)^(?:    )?(?:\$ )?(?:KERF_TOKEN=(?:<.*>|\S+) )?(?:bin/)?((?:coordinator|predict|worker|curl)(?: .*)?)$`)
	shellWord    = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	dataFile     = regexp.MustCompile(`\.(csv|tsv|json|parquet|npz|npy|mtx|yaml|gz)$`)
)

// shownIn returns the words of each command on a page.
func shownIn(page string) (commands [][]string) {
	var blocks strings.Builder
	fenced := false
	for line := range strings.Lines(strings.ReplaceAll(page, "\\\n", "")) {
		if fenced = fenced != strings.HasPrefix(line, "```"); fenced || strings.HasPrefix(line, "    ") {
			blocks.WriteString(line)
		}
	}
	for _, match := range shownCommand.FindAllStringSubmatch(blocks.String(), -1) {
		line, _, _ := strings.Cut(match[1], " #")
		var words []string
		for _, word := range shellWord.FindAllString(line, -1) {
			if word != "..." && word != "&" {
				words = append(words, strings.Trim(word, `'"`))
			}
		}
		commands = append(commands, words)
	}
	return commands
}

func TestTheCommandsThatTheDocsShow(t *testing.T) {
	programs := t.TempDir()
	built, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", programs, "../predict", "../worker").CombinedOutput()
	require.NoError(t, err, "%s", built)
	standIns := writeStandIns(t)

	pages, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	shown := 0
	for _, page := range append(pages, top...) {
		commands := shownIn(string(read(t, page)))
		if shown += len(commands); commands == nil {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			r := reader{t: t, programs: programs, dir: t.TempDir()}
			require.NoError(t, os.CopyFS(r.dir, os.DirFS(standIns)))
			for _, words := range commands {
				r.follow(words)
			}
		})
	}
	require.Greater(t, shown, 20, "the commands are no longer found")
}

// writeStandIns returns a folder with small tables under the names that the docs use, and a run on them.
func writeStandIns(t *testing.T) string {
	nodes, members, edges := "", "id,signup,churned\n", "source,target\n"
	for node := range 1000 {
		nodes += fmt.Sprintf("u-%d,%d,%s,%s\n", node, 20+node*7%41, []string{"hills", "coast", "plain"}[node%3], []string{"chess", "golf"}[node%2])
		members += fmt.Sprintf("u-%d,2024-01-%02d,%t\n", node, 1+node%31, node%2 == 0)
		edges += fmt.Sprintf("u-%d,u-%d\nu-%[1]d,u-%[3]d\n", node, (node+2)%1000, (node+6)%1000)
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"users.csv": "id,age,town,label\n" + nodes, "follows.csv": edges, "members.csv": members,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	require.NoError(t, os.CopyFS(dir, os.DirFS("../../examples/bank")))
	reader := reader{t: t, dir: dir}
	reader.follow(strings.Fields("coordinator --k 4 --dataset cora --out runs/cora"))
	student := read(t, runfolder.Folder(filepath.Join(dir, "runs", "cora")).Model(runfolder.Student))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "student.safetensors"), student, 0o666))
	return dir
}

// reader types a page's commands in turn, in one folder.
type reader struct {
	t             *testing.T
	programs, dir string
	server        string // the address of the last predict serve
}

func (r *reader) command(words []string) *process {
	p := command(r.t)
	p.Args, p.Dir = words, r.dir
	if words[0] != "coordinator" {
		p.Path = filepath.Join(r.programs, words[0])
	}
	return p
}

// follow checks a command's flags as they are written. Then, if it can, it runs a small version of it.
func (r *reader) follow(words []string) {
	if words[0] == "curl" {
		r.post(words)
		return
	}
	r.command(append(slices.Clone(words), "--help")).ends(fault.Done)
	if reason := r.lacks(words); reason != "" {
		r.t.Logf("only parsed, for lack of %s: %v", reason, words)
		return
	}
	words = shrink(words)
	if at := slices.Index(words, "--out"); at > 0 {
		require.True(r.t, filepath.IsLocal(words[at+1]), "%v", words)
		require.NoError(r.t, os.RemoveAll(filepath.Join(r.dir, words[at+1])))
	}
	if slices.Contains(words, "serve") {
		r.serve(words)
	} else {
		r.command(words).ends(fault.Done)
	}
}

// lacks names what a command needs and this test does not have.
func (r *reader) lacks(words []string) string {
	for i, word := range words[1:] {
		_, missing := os.Stat(filepath.Join(r.dir, word))
		switch flag := words[i]; {
		case flag == "--join", flag == "--nats", flag == "--remote-workers", flag == "--listen" && words[0] == "coordinator":
			return "other hosts"
		case flag == "--device":
			return "a GPU"
		case flag != "--out" && flag != "--dataset" && dataFile.MatchString(word) && missing != nil:
			return word
		}
	}
	return ""
}

// shrink swaps a benchmark for the stand-in tables, so that nothing is downloaded, and cuts the work short.
func shrink(words []string) []string {
	words = slices.Clone(words)
	if at := slices.Index(words, "--dataset"); at > 0 {
		words = slices.Replace(words, at, at+2, "--nodes", "users.csv", "--edges", "follows.csv")
	}
	if slices.Contains(words, "sweep") {
		for i, word := range words {
			words[i] = word[strings.LastIndex(word, ",")+1:]
		}
		words = with(words, "--seeds", "1")
	}
	trains := len(words) == 1 || strings.HasPrefix(words[1], "--") || words[1] == "train" || words[1] == "sweep"
	if words[0] == "coordinator" && trains {
		words = with(words, "--student-epochs", "2")
		if !slices.Contains(words, "--teacher") {
			words = with(words, "--epochs", "2")
		}
	}
	return words
}

// with gives a flag a value, in place of any that it has.
func with(words []string, flag, value string) []string {
	if at := slices.Index(words, flag); at > 0 {
		words = slices.Delete(words, at, at+2)
	}
	return append(words, flag, value)
}

func (r *reader) serve(words []string) {
	p := r.command(with(words, "--listen", "127.0.0.1:0"))
	p.Stdout = nil
	printed, err := p.StdoutPipe()
	require.NoError(r.t, err)
	p.start()
	r.t.Cleanup(func() { _ = p.Wait() }) // the test's end has killed it
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		p.ends(fault.Done)
	}
	r.server = strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

// post sends what a curl line would send to predict serve.
func (r *reader) post(words []string) {
	at := slices.Index(words, "-d")
	if at < 0 || !slices.Contains(words, "localhost:8080/predict") {
		return
	}
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.server+"/predict", strings.NewReader(words[at+1]))
	require.NoError(r.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	require.Contains(r.t, string(body), `"confidence"`, "%v", words)
}
