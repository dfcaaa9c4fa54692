package protocol

import (
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/kerf-gnn/kerf/internal/fault"
)

// revision rises when the messages change their meaning but not their fields.
const revision = 1

// Version says which build of Kerf a process is.
type Version struct {
	Format uint32 // a fingerprint of the messages' layout
	Commit string // empty when the build did not record it
	// Release is the module's version after `go install`, which records no commit.
	Release string
}

// ThisVersion returns the running build's version.
var ThisVersion = sync.OnceValue(func() Version {
	layout := crc32.NewIEEE()
	fmt.Fprint(layout, revision)
	describe(layout, reflect.TypeFor[Request]())
	describe(layout, reflect.TypeFor[Reply]())
	version := Version{Format: layout.Sum32()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				version.Commit = setting.Value
			}
		}
		if build.Main.Sum != "" {
			version.Release = build.Main.Version
		}
	}
	return version
})

// Matches reports whether two builds can train one model together.
func (v Version) Matches(other Version) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	return v.Format == other.Format && agree(v.Commit, other.Commit) && agree(v.Release, other.Release)
}

// CheckVersion refuses the coordinator of another build.
func (b Beacon) CheckVersion() error {
	if own := ThisVersion(); !own.Matches(b.Version) {
		return fault.Inputf("the coordinator is another version of Kerf (%v) than this worker (%v); use one build on every host", b.Version, own)
	}
	return nil
}

func (v Version) String() string {
	if v.Commit == "" {
		return strings.TrimSpace(fmt.Sprintf("%s protocol %08x", v.Release, v.Format))
	}
	return fmt.Sprintf("commit %.12s, protocol %08x", v.Commit, v.Format)
}

func describe(w io.Writer, t reflect.Type) {
	fmt.Fprint(w, t.Kind(), "(")
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(w, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			fmt.Fprint(w, field.Name, ":")
			describe(w, field.Type)
		}
	}
	fmt.Fprint(w, ")")
}
