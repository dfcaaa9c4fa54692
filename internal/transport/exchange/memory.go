package exchange

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kerf-gnn/kerf/internal/host/pages"
)

// Memory is one sparse file with a region per inbox. Only pages that were
// written take up room. A region holds the counters, then the rows from its
// second huge page on.
const (
	regionSize = 1 << 37
	regions    = 1 << 25
)

// Memory is shared by the workers that one process has started. It has no
// name, so nobody else can open it and it goes when the last of them does.
type Memory struct {
	file   *os.File
	boards map[int]*sharedInbox
}

// NewMemory returns memory for the caller's children to inherit.
func NewMemory() (*Memory, error) {
	descriptor, err := unix.MemfdCreate("kerf-exchange", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create shared memory: %w", err)
	}
	file := os.NewFile(uintptr(descriptor), "shared memory")
	if err := file.Truncate(regions * regionSize); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return InheritMemory(file), nil
}

// InheritMemory wraps the File of a parent's Memory.
func InheritMemory(file *os.File) *Memory { return &Memory{file: file, boards: map[int]*sharedInbox{}} }

// File returns what a child must inherit.
func (m *Memory) File() *os.File { return m.file }

// Board returns the first floats of a region that no Exchange uses, where one
// process posts values for others to read. They are valid until the next call
// for that region, and calls must not overlap.
func (m *Memory) Board(number, size int) ([]float32, error) {
	if m == nil || size < 0 || size > regionSize {
		return nil, fmt.Errorf("there are no %d shared floats", size)
	}
	if m.boards[number] == nil {
		board, err := m.open(number)
		if err != nil {
			return nil, err
		}
		m.boards[number] = board
	}
	return m.boards[number].floats(0, size)
}

// Close gives up this process's hold on the memory, which may be nil.
func (m *Memory) Close() (err error) {
	if m == nil {
		return nil
	}
	for _, board := range m.boards {
		err = errors.Join(err, board.close(false))
	}
	clear(m.boards)
	return errors.Join(err, m.file.Close())
}

// sharedInbox is one process's view of a region.
type sharedInbox struct {
	file   *os.File
	start  int64
	header []byte
	// reserved is the address range that holds rows, with slack to align them.
	reserved []byte
	rows     []byte
	huge     []bool // which huge pages of rows were asked for
}

func (m *Memory) open(number int) (*sharedInbox, error) {
	if m == nil || number < 0 || number >= regions {
		return nil, fmt.Errorf("there is no shared inbox %d", number)
	}
	box := &sharedInbox{file: m.file, start: int64(number) * regionSize}
	var err error
	box.header, err = unix.Mmap(int(m.file.Fd()), box.start, int(unsafe.Sizeof(counters{})), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map shared memory: %w", err)
	}
	return box, nil
}

func (s *sharedInbox) counters() *counters { return (*counters)(unsafe.Pointer(&s.header[0])) }

func (s *sharedInbox) floats(offset, size int) ([]float32, error) {
	if size == 0 {
		return nil, nil
	}
	from, to := 4*offset, 4*(offset+size)
	if to > len(s.rows) {
		if err := s.grow(to); err != nil {
			return nil, fmt.Errorf("map %d bytes of shared memory: %w", to, err)
		}
	}
	s.useHugePages(from, to)
	return unsafe.Slice((*float32)(unsafe.Pointer(&s.rows[from])), size), nil
}

func (s *sharedInbox) grow(size int) (err error) {
	if size > regionSize-pages.Huge {
		return unix.ENOMEM
	}
	if err := s.unmapRows(); err != nil {
		return err
	}
	count := (size + pages.Huge - 1) / pages.Huge
	size = count * pages.Huge
	if s.reserved, err = unix.Mmap(-1, 0, size+pages.Huge, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS); err != nil {
		return err
	}
	rows := pages.Aligned(s.reserved)[:size]
	if _, err = unix.MmapPtr(int(s.file.Fd()), s.start+pages.Huge, unsafe.Pointer(&rows[0]), uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return err
	}
	s.rows, s.huge = rows, make([]bool, count)
	return nil
}

// useHugePages asks for the huge pages that lie wholly in rows[from:to], since
// aggregation reads rows at random. MADV_COLLAPSE works where shared memory
// gets none by default, on a range that is not all holes. A refusal only costs speed.
func (s *sharedInbox) useHugePages(from, to int) {
	for page := (from + pages.Huge - 1) / pages.Huge; page < to/pages.Huge; page++ {
		if !s.huge[page] {
			s.huge[page] = true
			memory := s.rows[page*pages.Huge:][:pages.Huge]
			_ = unix.Madvise(memory[:1], unix.MADV_POPULATE_READ)
			_ = unix.Madvise(memory, unix.MADV_COLLAPSE)
		}
	}
}

func (s *sharedInbox) unmapRows() error {
	reserved := s.reserved
	s.reserved, s.rows = nil, nil
	if reserved == nil {
		return nil
	}
	return unix.Munmap(reserved)
}

func (s *sharedInbox) close(free bool) error {
	err := errors.Join(s.unmapRows(), unix.Munmap(s.header))
	if free {
		err = errors.Join(err, unix.Fallocate(int(s.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, s.start, regionSize))
	}
	return err
}
