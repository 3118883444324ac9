package inspect

import "github.com/keywright/keywright/keys"

// AsSnowflake128 reads a UUID of version 8 as a 128-bit Snowflake, and returns any
// other key as it is. Only the caller can know that the UUID is one of ours.
func (k Key) AsSnowflake128() Key {
	if parts, ok := keys.DecodeSnowflake128(k.uuid); ok {
		k.Kind, k.Node, k.Sequence = "snowflake128", new(int64(parts.Node)), new(int64(parts.Sequence))
		if parts.Time.Year() <= 9999 { // RFC 3339 can write no later one
			k.Time = parts.Time
		}
	}
	return k
}
