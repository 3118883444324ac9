package audit

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

var testNow = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)

var testTypes = map[string]schema.Type{
	"tinyint":  {Kind: schema.Integer, Bytes: 1},
	"smallint": {Kind: schema.Integer, Bytes: 2},
	"int":      {Kind: schema.Integer, Bytes: 4},
	"uint":     {Kind: schema.Integer, Bytes: 4, Unsigned: true},
	"bigint":   {Kind: schema.Integer, Bytes: 8},
	"ubigint":  {Kind: schema.Integer, Bytes: 8, Unsigned: true},
	"float":    {Kind: schema.Float, Bytes: 4},
	"char8":    {Kind: schema.Text, Length: 8},
	"text":     {Kind: schema.Text},
	"citext":   {Kind: schema.Text, Collation: "ci", IgnoresCase: true},
	"bytes":    {Kind: schema.Binary, Length: 16, Padded: true},
}

// A sketch is a survey that a test writes by hand.
type sketch struct {
	*survey
	values map[schema.TableColumn][][]byte
}

// newSketch makes empty tables from lines such as "b: id* int, a_id int a.id". A
// star marks the primary key, a caret an index, and a third word a foreign key to an earlier table.
func newSketch(lines ...string) sketch {
	s := &survey{
		engine: engine.Postgres, now: testNow, server: sample.Server{Database: "shop", CacheBytes: 1 << 20},
		db:      &schema.Database{SearchPath: []string{"s"}, Schemas: []string{"s"}},
		samples: map[*schema.Table]sample.Table{}, unread: map[*schema.Table]string{}, claims: map[*schema.Table][]sample.Claim{},
	}
	for _, line := range lines {
		name, columns, _ := strings.Cut(line, ": ")
		t := &schema.Table{Name: schema.Name{Schema: "s", Name: name}}
		if in, rest, ok := strings.Cut(name, "."); ok {
			t.Name = schema.Name{Schema: in, Name: rest}
		}
		for declared := range strings.SplitSeq(columns, ", ") {
			words := strings.Fields(declared)
			c := &schema.Column{Name: strings.TrimSuffix(words[0], "*"), Type: testTypes[words[1]]}
			c.Type.SQL, t.Columns = words[1], append(t.Columns, c)
			if name, indexed := strings.CutSuffix(c.Name, "^"); indexed {
				c.Name, t.Indexes = name, append(t.Indexes, &schema.Index{Parts: []schema.IndexPart{{Column: name}}})
			} else if c.Name != words[0] {
				t.Indexes = []*schema.Index{{Primary: true, Unique: true, Parts: []schema.IndexPart{{Column: c.Name}}}}
			}
			for _, target := range words[2:] {
				name, column, _ := strings.Cut(target, ".")
				parent := s.db.Table(schema.Name{Name: name})
				fk := &schema.ForeignKey{Table: t.Name, Columns: []string{c.Name}, Parent: parent.Name, ParentColumns: []string{column}}
				t.ForeignKeys, parent.ReferencedBy = append(t.ForeignKeys, fk), append(parent.ReferencedBy, fk)
			}
		}
		s.db.Tables = append(s.db.Tables, t)
		s.samples[t] = sample.Table{Whole: true, Keys: map[string]schema.Keys{}, Ahead: map[string][]*big.Int{}}
	}
	s.tables = s.db.Tables
	return sketch{s, map[schema.TableColumn][][]byte{}}
}

// key is the first column of the first table, on which the other methods work.
func (s sketch) key() *schema.Column { return s.tables[0].Columns[0] }

// counting gives the key a sequence of 64 bits.
func (s sketch) counting(next int64) sketch {
	s.key().Counter = &schema.Counter{
		Kind: schema.Sequence, Name: schema.Name{Schema: "s", Name: "seq"}, Step: 1,
		Next: big.NewInt(next), Start: big.NewInt(1), Min: big.NewInt(1), Max: big.NewInt(1<<63 - 1),
	}
	return s
}

// holding fills the table with these keys. Numbers must be in the counter's order.
func (s sketch) holding(values ...string) sketch {
	seen := s.samples[s.tables[0]]
	var raw [][]byte
	var numbers []*big.Int
	for _, value := range values {
		raw = append(raw, []byte(value))
		if n, ok := new(big.Int).SetString(value, 10); ok {
			numbers = append(numbers, n)
		}
	}
	seen.Rows, seen.Keys[s.key().Name], seen.Ahead[s.key().Name] = int64(len(values)), schema.Judge(s.key().Type, raw, testNow), numbers
	s.samples[s.tables[0]] = seen
	return s.having(s.tables[0].Name.Name+"."+s.key().Name, values...)
}

// having gives the values that the search for references sees in "table.column".
func (s sketch) having(name string, values ...string) sketch {
	table, column, _ := strings.Cut(name, ".")
	t := s.tables[slices.IndexFunc(s.tables, func(t *schema.Table) bool { return t.Name.Name == table })]
	c := schema.TableColumn{Table: t, Column: t.Column(column)}
	for _, value := range values {
		s.values[c] = append(s.values[c], []byte(value))
	}
	return s
}

// large makes the table one of which only a sample was read.
func (s sketch) large(rows schema.Estimate) sketch {
	seen := s.samples[s.tables[0]]
	seen.Whole, seen.Rows, s.tables[0].Rows = false, sample.SmallTable+1, rows
	s.samples[s.tables[0]] = seen
	return s
}

func (s sketch) with(change func(sketch)) sketch {
	change(s)
	return s
}

func (s sketch) audit() *Report {
	s.search = schema.NewSearch(s.db)
	for c, values := range s.values {
		s.search.Sampled(c, values, true)
	}
	s.links = s.search.Graph()
	return s.report(selection{})
}

// upTo returns the keys from 1 to n.
func upTo(n int) []string { return steps(1, 1, n) }

// steps returns n numbers from first on.
func steps(first, step, n int) (keys []string) {
	for i := range n {
		keys = append(keys, strconv.Itoa(first+i*step))
	}
	return keys
}

// A ruleCase wants the findings of one rule, each as "severity table.column", and
// then "unchecked table" for each table that the rule could not check.
type ruleCase struct {
	name   string
	sketch sketch
	want   string
}

func checkRule(t *testing.T, rule string, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		report := c.sketch.audit()
		var got []string
		for _, f := range slices.DeleteFunc(report.Findings, func(f Finding) bool { return f.Rule != rule }) {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s.%s", f.Severity, f.Table, f.Column), "."))
		}
		for _, n := range slices.DeleteFunc(report.NotChecked, func(n NotChecked) bool { return n.Rule != rule }) {
			got = append(got, "unchecked "+n.Table)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
