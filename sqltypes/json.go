package sqltypes

import (
	"bytes"
	"encoding/json"
)

func isNull(data []byte) bool { return string(data) == "null" }

// unquote returns the contents of a JSON string, and false for any other JSON.
func unquote(data []byte) ([]byte, bool) {
	if len(data) < 2 || data[0] != '"' || data[len(data)-1] != '"' {
		return nil, false
	}
	if bytes.IndexByte(data, '\\') < 0 {
		return data[1 : len(data)-1], true
	}
	var s string
	err := json.Unmarshal(data, &s)
	return []byte(s), err == nil
}
