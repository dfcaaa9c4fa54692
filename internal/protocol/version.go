package protocol

import (
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"runtime/debug"
	"sync"
)

// revision rises when the messages change their meaning but not their fields.
const revision = 1

// Version says which build of Kerf a process is.
type Version struct {
	Format uint32 // a fingerprint of the messages' layout
	Commit string // empty when the build did not record it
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
	}
	return version
})

// Matches reports whether two builds can train one model together.
func (v Version) Matches(other Version) bool {
	return v.Format == other.Format && (v.Commit == other.Commit || v.Commit == "" || other.Commit == "")
}

func (v Version) String() string {
	if v.Commit == "" {
		return fmt.Sprintf("protocol %08x", v.Format)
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
