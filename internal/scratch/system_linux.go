package scratch

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

func checkOnDisk(folder string) error {
	var system unix.Statfs_t
	if err := unix.Statfs(folder, &system); err != nil {
		return err
	}
	if kind := uint32(system.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return errors.New("it is held in memory")
	}
	return unix.Access(folder, unix.W_OK)
}

func createUnnamed(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "kerf-scratch-") // not every file system has O_TMPFILE
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	// Btrfs would need new room for each page that is written twice. The others refuse the flag.
	const noCopyOnWrite = 0x00800000
	_ = unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, noCopyOnWrite)
	return file, nil
}

func reserve(file *os.File, offset, size int64) error {
	for {
		if err := unix.Fallocate(int(file.Fd()), 0, offset, size); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func mapFile(file *os.File, size int) ([]byte, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err == nil {
		_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // one touch would take 2 MiB; a kernel without them refuses
	}
	return memory, err
}

// unmap and evict cannot fail on a whole mapping.
func unmap(memory []byte) { _ = unix.Munmap(memory) }
func evict(memory []byte) { _ = unix.Madvise(memory, unix.MADV_DONTNEED) }

var statm = sync.OnceValue(func() *os.File {
	file, _ := os.Open("/proc/self/statm") // nil reads nothing, where /proc is hidden
	return file
})

// resident returns the bytes that the process holds, and how many of them are of files. It takes a microsecond or two.
func resident() (all, files int64) {
	var line [128]byte
	length, _ := statm().ReadAt(line[:], 0)
	fields := bytes.Fields(line[:length])
	if len(fields) < 3 {
		return 0, 0
	}
	all, _ = strconv.ParseInt(string(fields[1]), 10, 64)
	files, _ = strconv.ParseInt(string(fields[2]), 10, 64)
	return all * int64(os.Getpagesize()), files * int64(os.Getpagesize())
}

func freeBytes(folder string) (int64, error) {
	var system unix.Statfs_t
	err := unix.Statfs(folder, &system)
	return int64(system.Bavail) * int64(system.Bsize), err //nolint:unconvert // Bsize is narrower on 32-bit systems
}
