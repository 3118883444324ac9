package schema

import "testing"

func TestConvertKeepsEachNameOneWord(t *testing.T) {
	for got, want := range map[string]string{
		ConvertCommand("shop.orders", "bigint"):                 "keywright convert shop.orders --to bigint",
		ConvertCommand("it's $x", "binary", "--also", "a b.id"): `keywright convert 'it'\''s $x' --to binary --also 'a b.id'`,
		ConvertCommand("--execute", "bigint", "--also", "a.id"): "keywright convert --to bigint --also a.id -- '--execute'",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
