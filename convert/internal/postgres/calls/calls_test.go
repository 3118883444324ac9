package calls

import (
	"strings"
	"testing"
)

func TestBroken(t *testing.T) {
	takes := func(name, source string, types ...string) *Function {
		f := &Function{Name: name, Signature: name + "(" + strings.Join(types, ",") + ")", Source: source, Required: len(types)}
		for _, kind := range types {
			f.Parameters = append(f.Parameters, Parameter{"n", kind})
		}
		return f
	}
	library := []*Function{
		takes("narrow", "", "integer"), takes("pair", "", "text", "integer"), takes("both", "", "integer"), takes("both", "", "bigint"),
		takes("relay", "BEGIN PERFORM narrow(n); END", "bigint"), takes("by_number", "SELECT narrow($1)", "anyelement"), takes("loops", "SELECT loops(n)", "bigint"),
		takes("narrow_relay", "SELECT narrow(n)", "integer"),
	}
	for source, want := range map[string]string{
		"PERFORM narrow(NEW.id)":                            "fires() passes orders.id to narrow(integer)",
		`PERFORM public.Pair('a;b', coalesce(old."id", 0))`: "to pair(text,integer)",
		"x := abs(narrow(NEW.id + 1))":                      "to narrow(integer)",
		"PERFORM relay(NEW.id)":                             "relay(bigint) passes orders.id to narrow(integer)",
		"PERFORM narrow_relay(NEW.id)":                      "narrow_relay(integer) passes orders.id to narrow(integer)",
		"PERFORM narrow(NEW.id), relay(NEW.id)":             "takes one. It is also called so by relay(bigint)",
		"PERFORM by_number(NEW.id)":                         "by_number(anyelement) passes",
		"PERFORM narrow(o.id) FROM t JOIN s.orders AS o":    "to narrow(integer)",
		"PERFORM narrow(id) FROM orders":                    "to narrow(integer)",
		"DECLARE n orders.id%TYPE; BEGIN PERFORM narrow(n)": "to narrow(integer)",
		"DECLARE r orders%ROWTYPE; BEGIN CALL narrow(r.id)": "to narrow(integer)",

		"PERFORM both(NEW.id), loops(NEW.id), unknown(NEW.id)":          "",
		"PERFORM narrow(NEW.id::int), narrow(NEW.n), narrow(1, NEW.id)": "",
		"PERFORM narrow(id) FROM other; PERFORM FROM orders":            "",
		"INSERT INTO s.narrow (id) SELECT id FROM orders":               "",
		"PERFORM 'narrow(NEW.id)' -- narrow(NEW.id)":                    "",
	} {
		trigger := &Function{Name: "fires", Signature: "fires()", Source: source, Fires: []string{"orders"}}
		got := strings.Join(Broken(append([]*Function{trigger}, library...), map[string][]string{"orders": {"id"}}, "bigint"), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
