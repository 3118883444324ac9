//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// The test binary doubles as the program.
func TestMain(m *testing.M) {
	if os.Getenv("SHOP_TEST_REPLICA") != "" {
		main()
		return
	}
	m.Run()
}

// These are the answers as a client reads them.
type (
	customerJSON struct {
		ID     string
		Orders []orderJSON
	}
	orderJSON struct {
		ID      string
		Invoice int64
	}
)

type replica struct {
	t       *testing.T
	url     string
	process *exec.Cmd
	log     *bufio.Reader
}

func startReplica(t *testing.T, dir, mysql string) *replica {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-listen", "127.0.0.1:0")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "SHOP_TEST_REPLICA=1", "SHOP_MYSQL="+mysql, "SHOP_SECRET="+strings.Repeat("test", 8))
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	log := bufio.NewReader(stderr)
	line, _ := log.ReadString('\n')
	_, address, ok := strings.Cut(line, "serving address=")
	if !ok {
		t.Fatalf("the replica did not start: %s", line)
	}
	return &replica{t: t, url: "http://" + strings.TrimSpace(address), process: cmd, log: log}
}

func (r *replica) stop() {
	r.t.Helper()
	check(r.t, r.process.Process.Signal(syscall.SIGTERM))
	log, _ := io.ReadAll(r.log)
	if err := r.process.Wait(); err != nil {
		r.t.Errorf("the replica ended with %v:\n%s", err, log)
	}
}

// call sends a GET, or a POST if there is a body, and returns the answer.
func (r *replica) call(want int, path, body, requestKey string) string {
	r.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, _ := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	request.Header.Set("Idempotency-Key", requestKey)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Error(err)
		return ""
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		r.t.Errorf("%s %s: got %d %s, %v; want %d", method, path, response.StatusCode, answer, err, want)
	}
	return string(answer)
}

func decode[T any](t *testing.T, answer string) (v T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(answer), &v))
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trade places 20 orders at once through a and b, which may be the same replica.
func trade(t *testing.T, a, b *replica) (customer string) {
	customer = "/customers/" + decode[customerJSON](t, a.call(201, "/customers", `{"name": "Ada"}`, "")).ID
	var retried [20]string
	var wg sync.WaitGroup
	for i := range 10 {
		for j, r := range []*replica{a, b} {
			wg.Go(func() { retried[2*i+j] = r.call(201, customer+"/orders", `{"item": "tea"}`, fmt.Sprint(i)) })
		}
		wg.Go(func() { []*replica{a, b}[i%2].call(201, customer+"/orders", `{"item": "jam"}`, "") })
	}
	wg.Wait()
	for i := 0; i < len(retried); i += 2 {
		if shown := b.call(200, "/orders/"+decode[orderJSON](t, retried[i]).ID, "", ""); shown != retried[i] || shown != retried[i+1] {
			t.Errorf("one request gave %s and %s, and %s is stored", retried[i], retried[i+1], shown)
		}
	}
	orders, invoices := decode[customerJSON](t, b.call(200, customer, "", "")).Orders, map[int64]bool{}
	for _, order := range orders {
		invoices[order.Invoice] = true
	}
	for n := range int64(20) {
		if len(orders) != 20 || !invoices[n+1] {
			t.Fatalf("want the invoices 1 to 20, got %v", orders)
		}
	}
	return customer
}

func TestOnSQLite(t *testing.T) {
	dir := t.TempDir()
	r := startReplica(t, dir, "")
	customer := trade(t, r, r)
	r.call(400, customer+"/orders", `{"item": "not tea"}`, "0")
	r.call(400, customer+"/orders", `{"item": "tea"}`, strings.Repeat("k", 300))
	r.call(400, "/customers", `{`, "")
	r.call(404, customer[:len(customer)-1], "", "")
	r.call(404, strings.Replace(customer, "/customers/cus", "/orders/ord", 1), "", "")
	r.call(200, "/ready", "", "")
	if metrics := r.call(200, "/metrics", "", ""); !strings.Contains(metrics, "\nkeywright_") {
		t.Errorf("the metrics are %s", metrics)
	}
	before := r.call(200, customer, "", "")
	r.stop()

	if after := startReplica(t, dir, "").call(200, customer, "", ""); after != before {
		t.Errorf("a restart changed %s to %s", before, after)
	}
}

// Clients keep the tokens that they were given, so these answers must never change.
func TestAnswersStayTheSame(t *testing.T) {
	const (
		customerKey, customer = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "cus_10fa98h4g0k06ctx7cn4n4n1jg9244n93m0d7cn8"
		orderKey, order       = "175928847299117063", "ord_1re18m9s6yw4azdbwpsep5p58kg"
		orderAnswer           = `{"id":"` + order + `","customer":"` + customer + `","invoice":9,"item":"tea"}`
	)
	dir := t.TempDir()
	r := startReplica(t, dir, "")
	db := testdb.GORM(t, "sqlite:"+filepath.Join(dir, "shop.db"))
	id := sqltypes.MustParseUUID(customerKey)
	check(t, db.Exec("INSERT INTO customers (id, name) VALUES (?, 'Ada')", id).Error)
	check(t, db.Exec("INSERT INTO orders (id, customer_id, invoice, item) VALUES (?, ?, 9, 'tea')", orderKey, id).Error)
	for path, want := range map[string]string{
		"/orders/" + order:       orderAnswer,
		"/customers/" + customer: `{"id":"` + customer + `","name":"Ada","orders":[` + orderAnswer + `]}`,
	} {
		if got := r.call(200, path, "", ""); got != want+"\n" {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	r.call(404, "/orders/"+orderKey, "", "")
	r.call(404, "/customers/"+customerKey, "", "")
	if chosen := r.call(201, "/customers", `{"id": "`+customer+`", "name": "Eve"}`, ""); strings.Contains(chosen, customer) {
		t.Errorf("a client chose its own key: %s", chosen)
	}
}

func TestTwoReplicasOnOneMySQL(t *testing.T) {
	address := testdb.MySQL.DSN(t)
	u, err := url.Parse(address)
	check(t, err)
	password, _ := u.User.Password()
	mysql := fmt.Sprintf("%s:%s@tcp(%s)%s", u.User.Username(), password, u.Host, u.Path)
	a, b := startReplica(t, t.TempDir(), mysql), startReplica(t, t.TempDir(), mysql)
	customer := trade(t, a, b)

	db, nodes := testdb.GORM(t, address), map[int]bool{}
	var orders []Order
	check(t, db.Find(&orders).Error)
	for _, order := range orders {
		nodes[keys.Layout{}.Decode(order.ID.Untyped()).Node] = true
	}
	if len(nodes) != 2 {
		t.Errorf("the keys came from the nodes %v, want two", nodes)
	}

	a.stop()
	b.call(200, "/ready", "", "")
	b.call(201, customer+"/orders", `{"item": "tea"}`, "")
	b.stop()
	var held int64
	check(t, db.Table("keywright_nodes").Where("token <> ''").Count(&held).Error)
	if held != 0 {
		t.Errorf("%d nodes were not given back", held)
	}
}
