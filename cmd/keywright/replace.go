package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// replaceFile gives a file new content. If that fails, as on a full disk, the
// file is left as it was. It keeps its mode, its owner and its links.
func replaceFile(path string, data []byte) error {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if isOpenAs(stream, path) {
			_, err := stream.Write(data)
			return err
		}
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return renameOver(path, data, nil)
	case err != nil:
		return err
	case !old.Mode().IsRegular(): // a pipe or a device
		return os.WriteFile(path, data, old.Mode())
	case hasOtherNames(old) || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/"):
		return overwrite(path, data) // whoever has the other name or the descriptor would keep the old file
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = renameOver(target, data, old)
	}
	// The folder is closed to this user, or the file is another's, or it is mounted into a container.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY) {
		return overwrite(path, data)
	}
	return err
}

// renameOver writes a draft beside the file, and then gives it the file's name.
// Old is nil for a new file.
func renameOver(path string, data []byte, old fs.FileInfo) error {
	folder, _ := filepath.Split(path)
	mode := fs.FileMode(0o644) // a report is made to be passed on
	if old != nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(folder+".keywright-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		err = copyAccess(draft, old)
	}
	if err == nil {
		err = fill(draft, data)
	}
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// overwrite is for a file that no other can stand in for. After a failure it puts
// the old content back, into the space which that had.
func overwrite(path string, data []byte) error {
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err = fill(file, data); err != nil {
		if undoErr := fill(file, before); undoErr != nil {
			err = fmt.Errorf("%w, and its earlier content may be damaged: %w", err, undoErr)
		}
	}
	return errors.Join(err, file.Close())
}

// fill makes data the file's whole content. Some file systems report a full disk only at the sync.
func fill(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(data))); err != nil {
		return err
	}
	return file.Sync()
}

// checkWritable finds out whether a file can be written. It leaves no file behind and changes none.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		return nil // to open and close a pipe would end its reader's input
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func isOpenAs(file *os.File, path string) bool {
	open, openErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
