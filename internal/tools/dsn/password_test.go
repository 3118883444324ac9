package dsn

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScrubGivesNoPasswordAway(t *testing.T) {
	const message = `Access denied for user 'root'@'127.0.0.1' to the database shop2024 (using password: YES)`
	for _, password := range []string{"a", "e", "root", "denied", "1", "password", "shop2024"} {
		source, err := Parse("mysql://root:" + password + "@127.0.0.1/shop2024")
		must(t, err)
		if got := source.Scrub(message); got != message {
			t.Errorf("the password %q garbles a message: %s", password, got)
		}
		for message, want := range map[string]string{
			"bad mysql://u:" + password + "@h/d":  "bad mysql://u:xxxxx@h/d",
			"bad u:" + password + "@tcp(h)/d":     "bad u:xxxxx@tcp(h)/d",
			"bad password='" + password + "' x=y": "bad password=xxxxx x=y",
		} {
			if got := source.Scrub(message); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	for _, password := range []string{"hunter2", "correcthorsebatterystaple"} {
		source, err := Parse("postgres://u:" + password + "@h/d")
		must(t, err)
		if got := source.Scrub("near '" + password + "'"); got != "near 'xxxxx'" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnyPasswordIsReadOrRefusedButNeverShown(t *testing.T) {
	forms := []string{
		"mysql://u:%s@h:1/d?ssl=true", "postgres://u:%s@h:1/d?sslmode=require",
		"jdbc:mysql://h:1/d?user=u&password=%s&useSSL=true", "jdbc:postgresql://h:1/d?user=u&password=%s",
	}
	piece := rapid.SampledFrom([]string{"zq", "zq", "7", "@", "/", "?", "#", "%", "&", "=", ":", ";", "+", " ", "ssl"})
	rapid.Check(t, func(t *rapid.T) {
		password := strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "pieces"), "")
		for _, form := range forms {
			if source, err := Parse(fmt.Sprintf(form, escape(password))); err != nil || source.password() != password {
				t.Fatalf("%s, encoded: got %v", form, err)
			}
			if strings.HasPrefix(form, "jdbc:") && strings.Contains(password, "&") && strings.Contains(password, "=") {
				continue // its rest is a parameter like any other
			}
			if source, err := Parse(fmt.Sprintf(form, password)); strings.Contains(fmt.Sprint(source, err), "zq") {
				t.Fatalf("%s, not encoded: got %v, %v", form, source, err)
			}
		}
	})
}
