package dsn_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// secret marks the pieces of a password. No message has these letters by chance.
const secret = "zq"

// A mangler writes passwords into addresses, with the slips that people and templates make.
type mangler struct{ *rand.Rand }

func (m mangler) pick(from ...string) string { return from[m.IntN(len(from))] }

func (m mangler) password() string {
	password := secret
	for range m.IntN(5) {
		password += m.pick("@", "/", "?", "#", "%", "&", "&", "=", "=", ":", ";", ",", "+", " ", "'", `"`, `\`, "(", ")", "[", "%40", "%3A") +
			m.pick(secret, secret, secret+"ssl", "ssl"+secret, secret+"=", secret+".db", "7", "")
	}
	return m.pick("", "", "", "7", "7?", "7/") + password
}

func (m mangler) address() string {
	login := "u" + m.pick(":", ":", ":", "%3A", "%3a", "%253A", ";", "=") + m.password()
	parameter := m.pick("password=", "password=", "Password=", "pwd=", "sslpassword=", "password%3D", "password:") + m.password()
	scheme := m.pick("mysql://", "postgres://", "jdbc:mysql://", "jdbc:mariadb://", "jdbc:postgresql://", "sqlite://")
	more := m.pick("", "&ssl=true", "&connect_timeout=5")
	return m.pick(
		scheme+login+m.pick("@", "@", "%40")+"h:1/d?a=b"+more,
		scheme+login+"@h",
		scheme+"h:1/d?user=u&"+parameter+more,
		scheme+"u@h:1/d?"+parameter+more,
		login+"@tcp(h:1)/d?a=b"+more,
		"u@tcp(h:1)/d?"+parameter+more,
		"host=h user=u "+parameter+m.pick("", " dbname=d"),
		"host=h "+m.pick("user=", "host=")+"u:"+secret,
		m.pick("tcp(u:"+secret+")/d", "postgres://u%3A"+secret+"/d"),
	)
}

func TestAMangledAddressShowsNoPieceOfItsPassword(t *testing.T) {
	m, leaks := mangler{rand.New(rand.NewPCG(1, 2))}, 0
	for range 5000 {
		address := m.address()
		if source, err := dsn.Parse(address); strings.Contains(fmt.Sprint(source, err), secret) {
			t.Errorf("%s: got %v, %v", address, source, err)
			if leaks++; leaks == 12 {
				t.FailNow()
			}
		}
	}
}

func TestRareSlipsShowNoPieceOfAPassword(t *testing.T) {
	for _, address := range []string{
		"mysql://u%3Azq@h/d", "postgres://u%3Azq@h/d", "mysql://u@h/d?password=aa&zqssl=b", "postgres://u@h/d?password=aa&zqssl=b",
		"host=h password=aa zqssl=b", "u=a zqssl=b@tcp(h)/d", "u@tcp(h)/d?password=a@/zq", "u@tcp(h)/d?password:a)/zq", "postgres://u:a@zq,b@h/d",
	} {
		if source, err := dsn.Parse(address); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v, %v", address, source, err)
		}
	}
}

// The part of the password before the & is right, so the server goes on to read the rest.
func TestTheServerQuotesNoPieceOfAPassword(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres, testdb.PgBouncer}, func(t *testing.T, e testdb.Engine) {
		u, err := url.Parse(e.DSN(t))
		if err != nil {
			t.Fatal(err)
		}
		password, _ := u.User.Password()
		start := fmt.Sprintf("%s://%s@%s%s?", u.Scheme, u.User.Username(), u.Host, u.Path)
		open := func(address string) string {
			source, err := dsn.Parse(address)
			if err != nil {
				t.Fatal(err)
			}
			db, err := source.Open(t.Context())
			if err != nil {
				return strings.ReplaceAll(err.Error(), u.Path[1:], "d") // the random name may have the secret's letters
			}
			return fmt.Sprint("opened: ", db.Close())
		}

		var addresses []string
		for _, rest := range []string{"zq=b", "zq=", "a_zq=b!zq", "zq=b&zqzq=c"} {
			addresses = append(addresses, start+"password="+password+"&"+rest)
			if u.Scheme == "postgres" {
				addresses = append(addresses, fmt.Sprintf("host=%s port=%s dbname=%s user=%s password=%s %s", u.Hostname(), u.Port(), u.Path[1:], u.User.Username(), password, rest))
			}
		}
		for _, address := range addresses {
			if got := open(address); strings.Contains(got, secret) || !strings.Contains(got, "after the password") {
				t.Errorf("%s: got %s", address, got)
			}
		}
		for query, want := range map[string]string{
			"mistyped=1&password=" + password:                     "mistyped",
			"password=wrong&zq=b":                                 "password",
			"password=" + password + "&pool=1&connect_timeout=10": "opened",
		} {
			if got := open(start + query); !strings.Contains(got, want) || strings.Contains(got, secret) {
				t.Errorf("%s: got %s, want %q", query, got, want)
			}
		}
	})
}

func TestAUserWithAColonNeedsThePasswordAsAParameter(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://a%3Ab@h/d?password=c":          "mysql://a:b@h:3306/d",
		"host=h user=a:b password=c dbname=d":   "postgres://a:b@h:5432/d",
		"postgres://a%40example.com:c@h:5432/d": "postgres://a@example.com@h:5432/d",
	} {
		if source, err := dsn.Parse(address); err != nil || source.String() != want {
			t.Errorf("%s: got %v, %v; want %s", address, source, err, want)
		}
	}
}
