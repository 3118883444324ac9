package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/keywright/keywright/benchmarks"
)

// rescue keeps a finished run whose output failed, and adds to that error where
// it is: in a temporary file, or on standard error if that disk is full too.
func rescue(results *benchmarks.Results, stderr io.Writer, cause error) error {
	if file, err := os.CreateTemp("", "keywright-results-*.json"); err == nil {
		if errors.Join(results.Write(file, "json"), file.Sync(), file.Close()) == nil {
			return fmt.Errorf("%w; the results are saved, so draw them with: keywright report %s", cause, file.Name())
		}
		_ = os.Remove(file.Name())
	}
	if err := results.Write(stderr, "json"); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w; the results are above, as JSON that keywright report can draw", cause)
}
