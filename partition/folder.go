package partition

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kerf-gnn/kerf/dataset"
	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/runfolder"
	"github.com/kerf-gnn/kerf/internal/scratch"
	"github.com/kerf-gnn/kerf/partition/internal/coarsen"
)

// manifestName is written last: a folder without it holds no partition.
const manifestName = "partition.json"

const (
	// maxWriters bounds the parts that are in memory at once.
	maxWriters = 8
	// cutterBytesPerNode is about what each of them takes for a node of the whole graph, whose halo may be nearly all.
	cutterBytesPerNode = 24
)

// Folder is a partition on disk. A run needs nothing else of its graph.
type Folder struct {
	Dir string
	Manifest
}

// Splitter returns the part of each node. metis.Split is one.
type Splitter func(context.Context, *dataset.Graph, Options) ([]int32, error)

// Create splits graph and stores it in dir, in place of any partition there.
func Create(ctx context.Context, dir string, graph *dataset.Graph, options Options, split Splitter) (*Folder, error) {
	if err := options.Validate(graph.Nodes()); err != nil {
		return nil, err
	}
	if options.K < LeastParts(graph) {
		return nil, errLargePart(options.K, LeastParts(graph))
	}
	start := time.Now()
	f := &Folder{Dir: dir, Manifest: Manifest{
		Options: options, Sets: graph.Sets, Classes: graph.Classes, Encoding: graph.Encoding, Staged: graph.Stages != nil,
		Warnings: graph.Warnings,
	}}
	// A split keeps only one core busy.
	var described sync.WaitGroup
	described.Go(func() { f.GraphHash, f.Graph, f.ColumnStats = graph.Hash(), graph.Summary(), graph.ColumnStats() })
	owners, err := split(ctx, graph, options)
	if err == nil {
		err = f.clear()
	}
	if err == nil {
		runtime.GC() // the parts then reuse the split's memory
		err = f.writeFiles(ctx, graph, owners)
	}
	described.Wait()
	if err != nil {
		return nil, err
	}
	f.countCut()
	f.Seconds = time.Since(start).Seconds()
	stored, err := f.encode()
	if err != nil {
		return nil, err
	}
	if err := runfolder.WriteBytes(filepath.Join(dir, manifestName), stored); err != nil {
		return nil, err
	}
	return f, nil
}

// clear makes the folder, and removes an old manifest and the old parts that
// will not be overwritten.
func (f *Folder) clear() error {
	if err := os.MkdirAll(f.Dir, 0o755); err != nil {
		return fault.Inputf("making the partition folder: %w", err)
	}
	if err := os.Remove(filepath.Join(f.Dir, manifestName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for index := f.Options.K; os.Remove(f.PartPath(index)) == nil; {
		index++
	}
	return nil
}

// writeFiles writes the node table and the parts, several at a time.
func (f *Folder) writeFiles(ctx context.Context, graph *dataset.Graph, owners []int32) error {
	k := f.Options.K
	members := coarsen.Groups(owners, k)
	edges, values := largestPart(graph, members)
	if max(edges, values) > maxPartEntries {
		return errLargePart(k, 2*k)
	}
	f.Parts = make([]PartInfo, k)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		f.NodeFile, err = writeNodes(f.Dir, graph, owners)
		return err
	})
	writers := min(k, scratch.Cores(cutterBytesPerNode*int64(len(owners))), maxWriters)
	for first := range writers {
		group.Go(func() (err error) {
			cutter := newCutter(graph, owners)
			defer cutter.free()
			err = cutter.reserve(int(edges))
			for index := first; index < k && err == nil && ctx.Err() == nil; index += writers {
				part := cutter.cut(index, members[index])
				f.Parts[index] = describe(part, &graph.Features, k)
				f.Parts[index].File, err = writePart(f.PartPath(index), part, graph)
			}
			return errors.Join(err, ctx.Err())
		})
	}
	return group.Wait()
}

// Open reads the manifest of the partition in dir. The error wraps
// fs.ErrNotExist when there is none.
func Open(dir string) (*Folder, error) {
	path := filepath.Join(dir, manifestName)
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("%s holds no finished partition (%w); make one with `coordinator partition`", dir, err)
	}
	f := &Folder{Dir: dir}
	if err := f.decode(stored); err != nil {
		return nil, damaged(path, err)
	}
	return f, nil
}

// CheckGraph refuses a graph other than the one that was partitioned.
func (f *Folder) CheckGraph(graph *dataset.Graph) error {
	if hash := graph.Hash(); hash != f.GraphHash {
		return fault.Inputf("the parts in %s are of other data (%s, hash %.12s) than was given (%s, hash %.12s), "+
			"or of another split or encoding, as an earlier version may have made; leave the data flags out, "+
			"or make them anew with `coordinator partition`", f.Dir, f.Graph.Name, f.GraphHash, graph.Name, hash)
	}
	return nil
}

// Verify checks that every file is the one that the manifest describes.
func (f *Folder) Verify() error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() error { return f.NodeFile.verify(f.Dir) })
	for _, part := range f.Parts {
		group.Go(func() error { return part.verify(f.Dir) })
	}
	return group.Wait()
}

func (f File) verify(dir string) error {
	path := filepath.Join(dir, f.Name)
	hash, err := HashFile(path)
	if err != nil {
		return damaged(path, errors.Unwrap(err))
	}
	if hash != f.SHA256 {
		return damaged(path, errors.New("it is damaged or from another partition: its hash is not the manifest's"))
	}
	return nil
}

// HashFile returns the SHA256 that a File has for the content at path.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// PartPath returns the path of a part's file, for ReadPart.
func (f *Folder) PartPath(index int) string { return filepath.Join(f.Dir, partFileName(index)) }

func partFileName(index int) string { return fmt.Sprintf("part-%d.zst", index) }
