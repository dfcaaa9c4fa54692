// Package scratch lets a process hold more than its memory budget, by keeping large arrays in files.
//
// The files have no name, so they go with the process however it ends. Their space is reserved before they are
// mapped, so a full disk is an error and never a signal. A mapped array is an ordinary slice: the code that reads it
// is the same as for one on the heap, and only calls Visit now and then, which gives back the pages that it has touched.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/kerf-gnn/kerf/internal/fault"
	"github.com/kerf-gnn/kerf/internal/units"
)

// Folder returns where the files go: TMPDIR or /tmp, or else /var/tmp, whichever first lies on a disk.
var Folder = sync.OnceValues(func() (string, error) { return firstOnDisk(os.TempDir(), "/var/tmp") })

func firstOnDisk(folders ...string) (string, error) {
	var causes error
	for _, folder := range folders {
		err := checkOnDisk(folder)
		if err == nil {
			return folder, nil
		}
		causes = errors.Join(causes, fmt.Errorf("%s: %w", folder, err))
	}
	return "", fault.Inputf("what does not fit the memory budget needs a folder on a disk; name one in TMPDIR\n%w", causes)
}

// File is an unnamed file in Folder.
type File struct {
	*os.File
	size int64
}

// Create returns a file of size zeros, for which the disk has room.
func Create(size int64) (*File, error) {
	folder, err := Folder()
	if err != nil {
		return nil, err
	}
	file, err := createUnnamed(folder)
	if err != nil {
		return nil, fmt.Errorf("making a scratch file in %s, which TMPDIR can change: %w", folder, err)
	}
	f := &File{File: file}
	if err := f.Grow(size); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

// Grow reserves room up to size. If there is none, the error wraps the system's: ENOSPC, EDQUOT or EFBIG.
func (f *File) Grow(size int64) error {
	if size <= f.size {
		return nil
	}
	if err := reserve(f.File, f.size, size-f.size); err != nil {
		folder, _ := Folder()
		return fmt.Errorf("no room for a scratch file of %s in %s, which TMPDIR can change: %w", units.Bytes(size), folder, err)
	}
	f.size = size
	return nil
}

// Room returns the Folder, and how many bytes are free there.
func Room() (folder string, free int64, err error) {
	if folder, err = Folder(); err == nil {
		free, err = freeBytes(folder)
	}
	return folder, free, err
}
