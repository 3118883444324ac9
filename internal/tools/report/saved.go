package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/keywright/keywright/internal/words"
)

// The limits of a saved file. An entry of a list can be spelled in three bytes
// and take hundreds in memory, so the size alone does not bound what a file costs.
const (
	mostBytes     = 64 << 20
	mostEntries   = 500_000 // in all lists together
	freeEntries   = 10_000  // that a file of any size may have
	bytesPerEntry = 16      // the least for each further one; our own files have over 50
	longestNumber = 400     // digits; parsing a big.Int takes more than linear time
)

// A Saved is a kind of JSON file that a command prints and later reads back.
type Saved[T any] struct {
	Name      string // with its article, such as "an audit"
	Version   int    // the newest format_version that T can hold
	HowToSave string // a command
	// Check refuses a file that parsed but makes no sense. It may also complete it.
	Check func(*T) error
}

// Read parses one file. It accepts a byte-order mark and UTF-16, which is what
// Windows PowerShell saves.
func (s Saved[T]) Read(r io.Reader) (*T, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, mostBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > mostBytes {
		return nil, fmt.Errorf("it is too large: the limit is %d MiB", mostBytes>>20)
	}

	// The version comes first, because another version's fields may not parse.
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	var file T
	switch err = json.Unmarshal(data, &head); {
	case err != nil:
	case head.FormatVersion < 1:
		err = errors.New("it has no format_version, so it is not " + s.Name)
	case head.FormatVersion > s.Version:
		return nil, fmt.Errorf("format_version is %d and this program reads %d; use a newer keywright", head.FormatVersion, s.Version)
	default:
		err = s.parse(data, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; save one with: %s", s.explain(data, err), s.HowToSave)
	}
	return &file, nil
}

func (s Saved[T]) parse(data []byte, file *T) error {
	entries, digits := weigh(data)
	switch most := min(mostEntries, freeEntries+len(data)/bytesPerEntry); {
	case entries > most:
		return fmt.Errorf("it is too large: its lists have %s entries, and the limit for a file of its size is %s", words.Whole(entries), words.Whole(most))
	case digits > longestNumber:
		return fmt.Errorf("it has a number of %s digits", words.Whole(digits))
	}
	if err := json.Unmarshal(data, file); err != nil {
		return err
	}
	return s.Check(file)
}

// weigh counts the entries of all lists in valid JSON, and the digits of its
// longest number. An empty list counts as one entry.
func weigh(data []byte) (entries, digits int) {
	var open []byte // the brackets around the current place
	inString, run := false, 0
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case '0' <= c && c <= '9':
			run++
			digits = max(digits, run)
			continue
		case c == ']', c == '}':
			open = open[:len(open)-1]
		case c == '[', c == '{':
			open = append(open, c)
			fallthrough
		case c == ',':
			if open[len(open)-1] == '[' {
				entries++
			}
		}
		run = 0
	}
	return entries, digits
}

// explain puts a JSON error in the terms of the file.
func (s Saved[T]) explain(data []byte, err error) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	date, isDate := errors.AsType[*time.ParseError](err)
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty, as it would be if the output were sent to the same file")
	case isSyntax:
		return fmt.Errorf("line %d is not JSON (%w)", lineAt(syntax.Offset), err)
	case isMistyped && mistyped.Field == "":
		return fmt.Errorf("it is a JSON %s, so it is not %s", mistyped.Value, s.Name)
	case isMistyped:
		return fmt.Errorf("line %d: %s cannot be a JSON %.40s", lineAt(mistyped.Offset), mistyped.Field, mistyped.Value)
	case isDate:
		return fmt.Errorf("%.40q is not a time such as 2026-01-02T15:04:05Z", date.Value)
	case strings.HasPrefix(err.Error(), "math/big:"):
		return errors.New("a counter's position or limit is not written as a whole number")
	}
	return err
}
