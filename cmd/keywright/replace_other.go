//go:build !unix

package main

import (
	"io/fs"
	"os"
)

func hasOtherNames(fs.FileInfo) bool { return false }

// copyAccess has nothing to do on Windows, where a draft inherits its folder's rights.
func copyAccess(*os.File, fs.FileInfo) error { return nil }
