package dsn_test

import (
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestParse(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://u:hunter2@localhost/shop":                           "mysql://u@localhost:3306/shop",
		" MySQL://u:hunter2%40%2F@[::1]:1/shop?loc=Europe/Paris\n":   "mysql://u@[::1]:1/shop",
		"mariadb://u:hun@ter2@localhost:1":                           "mysql://u@localhost:1/",
		"u:hun/te@r2@tcp(localhost:1)/shop?parseTime=true":           "mysql://u@localhost:1/shop",
		"sqlite:hunter2@unix(/run/mysql.sock)/shop":                  "mysql://sqlite@/run/mysql.sock/shop",
		"postgres://u:hunter2@localhost:1/shop":                      "postgres://u@localhost:1/shop",
		"postgresql://localhost:1/shop?user=u&password=hun@ter2":     "postgres://u@localhost:1/shop",
		"host=localhost port=1 user=u password='hunter2' dbname=s":   "postgres://u@localhost:1/s",
		"TimeZone=UTC host=localhost port=1 user=u password=hunter2": "postgres://u@localhost:1/",
		"sqlite:shop.db":              "sqlite:shop.db",
		"sqlite:///data/shop":         "sqlite:/data/shop",
		"file:shop?_txlock=immediate": "sqlite:file:shop",
		"data/shop.sqlite3":           "sqlite:data/shop.sqlite3",
	} {
		source, err := dsn.Parse(address)
		if err != nil || source.String() != want || !strings.HasPrefix(want, source.Engine.Name) {
			t.Errorf("Parse(%q) = %v, %v; want %s", address, source, err, want)
		}
		if printed := fmt.Sprintf("%+v %#v", source, source); strings.Contains(printed, "r2") {
			t.Errorf("%q prints as %s", address, printed)
		}
	}
}

func TestMalformedAddressesShowNoPassword(t *testing.T) {
	for _, address := range []string{
		"", "hunter2", "sqlite:", "oracle://u:hunter2@localhost/x", "oracle://u:hunter2@tcp(localhost)/x",
		"mysql://u:hunter2@localhost:port/x", "mysql://u:hun%ter2@localhost/x", "mysql://localhost/x?password=hunter2",
		"mysql://u:123/hunter2@localhost/x", "mysql://u:123#hunter2@localhost/x", "mysql://u:123?hunter2@localhost/x",
		"postgres://u:123/hunter2@localhost/x", "postgres://u:hunter2@localhost:port/x", "host=localhost password='hunter2",
		"u:hunter2@tcp(localhost)/x?timeout=soon", "u:hunter2@tcp(localhost)/x?strict=true", "u:hun@/ter2@tcp(localhost:1)",
		"postgres://u:hun@ter2@localhost/x", "host=localhost user= password=hunter2", "host=localhost;user=u;password=hunter2",
		"mysql://localhost/x&password=hunter2", "postgres://localhost/x&password=hunter2",
	} {
		if source, err := dsn.Parse(address); err == nil || strings.Contains(err.Error(), "ter2") {
			t.Errorf("Parse(%q) = %v, %v; want an error without the password", address, source, err)
		}
	}
}

func wantOneCleanLine(t *testing.T, address, cause string) {
	t.Helper()
	source, err := dsn.Parse(address)
	if err == nil {
		_, err = source.Open(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line that says %q and has no password", err, cause)
	}
}

func TestOpenFailsInOneLine(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = l.Close()
	wantOneCleanLine(t, fmt.Sprintf("mysql://u:hunter2@%s/x", l.Addr()), "refused")
	wantOneCleanLine(t, fmt.Sprintf("postgres://u:hunter2@%s/x", l.Addr()), "refused")
	wantOneCleanLine(t, fmt.Sprintf("mysql://u:hunter2@tcp(%s)/x", l.Addr()), "without tcp(")
	wantOneCleanLine(t, "sqlite:"+filepath.Join(t.TempDir(), "missing", "x.db"), "unable to open")
	for server, cause := range map[string]string{"mysql": "denied", "postgres": "authentication failed"} {
		t.Run(server, func(t *testing.T) {
			u, err := url.Parse(testdb.Address(t, server))
			if err != nil {
				t.Fatal(err)
			}
			u.User = url.UserPassword(u.User.Username(), "hunter2")
			wantOneCleanLine(t, u.String(), cause)
		})
	}
}

func TestServerAgreesWithTheAddress(t *testing.T) {
	testdb.Each(t, testdb.All(testdb.PgBouncer), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		source, _ := dsn.Parse(address)
		if d, err := engine.Detect(t.Context(), testdb.Connect(t, address)); err != nil || d.Name != source.Engine.Name {
			t.Errorf("the server is %v, %v; want %s", d, err, source.Engine.Name)
		}
	})
}
