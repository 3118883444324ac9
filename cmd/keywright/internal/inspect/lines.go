package inspect

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
)

const maxLineBytes = 4096

// ErrLongLine is the error of a line over 4 KiB.
var ErrLongLine = errors.New("it is longer than 4 KiB; put one key on each line")

// EachLine calls f for each line that is not blank, with its number, and with
// [ErrLongLine] in place of a long line's text. It reads UTF-8 and UTF-16 with
// any kind of line end, in constant memory, and stops at f's first error.
func EachLine(r io.Reader, f func(number int, text string, err error) error) error {
	in, err := asUTF8(bufio.NewReader(r))
	if err != nil {
		return err
	}
	line := make([]byte, 0, maxLineBytes+1)
	var previous byte
	for number := 1; ; {
		b, err := in.ReadByte()
		atEnd := errors.Is(err, io.EOF)
		switch {
		case err != nil && !atEnd:
			return err
		case b == '\n' && previous == '\r':
		case b == '\n' || b == '\r' || atEnd:
			if err := deliver(number, line, f); err != nil || atEnd {
				return err
			}
			number, line = number+1, line[:0]
		case len(line) <= maxLineBytes:
			line = append(line, b)
		}
		previous = b
	}
}

func deliver(number int, line []byte, f func(int, string, error) error) error {
	if len(line) > maxLineBytes {
		return f(number, "", ErrLongLine)
	}
	if text := string(line); clean(text) != "" {
		return f(number, text, nil)
	}
	return nil
}

// asUTF8 recognises UTF-16 by its byte-order mark, or else by a zero byte in the
// first character. It reads only two bytes, so that a typed line is answered at once.
func asUTF8(in *bufio.Reader) (*bufio.Reader, error) {
	start, err := in.Peek(2)
	var order unicode.Endianness
	switch {
	case errors.Is(err, io.EOF):
		// A terminal reports the end only once. Another read would wait for more input.
		return bufio.NewReader(io.LimitReader(in, int64(len(start)))), nil
	case err != nil:
		return nil, err
	case string(start) == "\xff\xfe" || start[0] != 0 && start[1] == 0:
		order = unicode.LittleEndian
	case string(start) == "\xfe\xff" || start[0] == 0 && start[1] != 0:
		order = unicode.BigEndian
	default:
		return in, nil
	}
	return bufio.NewReader(unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Reader(in)), nil
}
