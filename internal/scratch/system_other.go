//go:build !linux

package scratch

import (
	"errors"
	"os"
)

var errNotLinux = errors.New("scratch files need Linux")

func checkOnDisk(string) error               { return errNotLinux }
func createUnnamed(string) (*os.File, error) { return nil, errNotLinux }
func reserve(*os.File, int64, int64) error   { return errNotLinux }
func mapFile(*os.File, int) ([]byte, error)  { return nil, errNotLinux }
func freeBytes(string) (int64, error)        { return 0, errNotLinux }
func unmap([]byte)                           {}
func evict([]byte)                           {}
func resident() (all, files int64)           { return 0, 0 }
