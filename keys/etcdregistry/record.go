package etcdregistry

import (
	"encoding/json"
	"fmt"
)

const formatVersion = 1

// A record is the value of the header's key, or of a node's.
type record struct {
	Version int `json:"format_version"`

	Layout string `json:"layout,omitempty"`
	Floor  int64  `json:"floor_us,omitempty"`
	Frozen bool   `json:"frozen,omitempty"`

	Token  string `json:"token,omitempty"`
	Holder string `json:"holder,omitempty"`
	Mark   int64  `json:"mark_us,omitempty"`
}

func (r record) encode() string {
	r.Version = formatVersion
	value, _ := json.Marshal(r) // strings and numbers cannot fail
	return string(value)
}

func decode(key, value []byte) (record, error) {
	var r record
	if json.Unmarshal(value, &r) != nil || r.Version != formatVersion {
		return r, foreign(key)
	}
	return r, nil
}

func foreign(key []byte) error {
	return fmt.Errorf("the etcd key %q was written by another program or a later Keywright; upgrade, or use another Prefix", key)
}
