package inspect

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

var (
	unpadded = regexp.MustCompile(`^(0|[1-9][0-9]{0,19})$`)
	// What follows the prefix in a token of package opaque: a version, and 8 or 16 sealed bytes.
	tokenBody = regexp.MustCompile(`^[0-9a-z]([0-9a-hjkmnp-tv-z]{26}|[0-9a-hjkmnp-tv-z]{39})$`)
)

// cutPrefix splits text at its last underscore. No other kind of key has one.
func cutPrefix(text string) (prefix, suffix string, ok bool) {
	i := strings.LastIndexByte(text, '_')
	if i < 0 {
		return "", "", false
	}
	return text[:i], text[i+1:], true
}

// fromPrefixed reads a TypeID, or a Snowflake with a TypeID's prefix.
func fromPrefixed(text, prefix, suffix string, layout keys.Layout) (Key, error) {
	key, err := fromSuffix(text, suffix, layout)
	if err != nil {
		return Key{}, err
	}
	if prefix == "" {
		return Key{}, fmt.Errorf("%s has no prefix before its underscore", quote(text))
	}
	if _, err := keytype.TypeIDLead(prefix); err != nil {
		return Key{}, err
	}
	key.ID, key.Prefix, key.Raw = text, prefix, key.ID
	return key, nil
}

func fromSuffix(text, suffix string, layout keys.Layout) (Key, error) {
	if u, ok := keytype.DecodeTypeID(suffix); ok {
		return fromUUID(u), nil
	}
	switch {
	case unpadded.MatchString(suffix):
		id, err := sqltypes.ParseSnowflake(suffix)
		if err != nil {
			return Key{}, err
		}
		return fromSnowflake(id, layout)
	case tokenBody.MatchString(suffix):
		return Key{}, fmt.Errorf("%s looks like a public token, which only the application's secret opens", quote(text))
	}
	return Key{}, fmt.Errorf("%s is not a prefixed key: want a Snowflake after the underscore, or %s", quote(text), keytype.TypeIDRule)
}
