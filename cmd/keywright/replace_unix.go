//go:build unix

package main

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// hasOtherNames reports whether a file has hard links.
func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// copyAccess gives a draft the owner, the group and the mode of the file that it will replace.
func copyAccess(draft *os.File, old fs.FileInfo) error {
	owner := old.Sys().(*syscall.Stat_t)
	err := draft.Chown(int(owner.Uid), int(owner.Gid))
	if err == nil {
		err = draft.Chmod(old.Mode())
	}
	if err != nil {
		return errors.Join(fs.ErrPermission, err) // each file system has its own way to refuse
	}
	return nil
}
