// Package meeting finds where the values of an SQL statement meet its columns:
// which placeholders and literals are compared with a column, or stored in one.
//
// It follows a value and a column through whatever passes them on unchanged, such
// as lists, rows, COALESCE, CASE, aliases, subqueries and common table expressions.
// It knows no schema, so a column comes with every table that it may belong to.
// It takes any text. A value in a part that it does not understand may meet any column.
package meeting

import (
	"slices"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// A Statement is what [Find] learnt from some SQL. It never changes, so goroutines can share it.
type Statement struct {
	Meetings []Meeting
	// Tables are all the stored tables and views that it names.
	Tables []Table
	// Args is the number of arguments that the placeholders take.
	Args int
	// Several says that the text holds more than one statement.
	Several bool
}

// A Meeting is one comparison or assignment. Each of its values may meet each of its columns.
type Meeting struct {
	Kind    Kind
	Columns []Column
	Values  []Value
	// Start and End are the offsets of the condition in the SQL, where the kind is Compared or Matched.
	Start, End int
}

// A Kind says what a meeting does with its values.
type Kind uint8

// The kinds of meeting.
const (
	Compared Kind = iota // by a condition, such as = or IN
	Searched             // by what is no condition, such as CASE id WHEN ? or FIELD(id, ?)
	Matched              // as a pattern, such as that of LIKE
	Assigned             // by SET
	Inserted             // by VALUES, or by the SELECT of an INSERT
)

// A Table is a stored table or a view.
type Table struct {
	Schema, Name string
	// SQL is the name as the statement has it, with its schema if it has one.
	SQL string
	// Depth counts the queries from a column's own, which is 0, out to the one that names the table.
	Depth int
}

// A Column is a name that belongs to the nearest of its tables that has it.
type Column struct {
	// Name is in lower case. It is [AnyColumn] in an INSERT that names no columns.
	Name   string
	Tables []Table
	// SQL names the column at the place of the meeting. It is empty where nothing does.
	SQL string
	Way Way
}

// AnyColumn stands for whichever column of a table.
const AnyColumn = "*"

// A Value is a placeholder or a literal.
type Value struct {
	sqltext.Token
	// Arg is the index of a placeholder's argument, and -1 for a literal.
	Arg int
	Way Way
}

// A Way says what happens to a column or a value before it reaches a meeting.
type Way uint8

// The ways.
const (
	Unchanged Way = iota
	Reworded      // into other text, as by LOWER, || or a cast to text
	Computed      // by any other function, operator or cast
)

// Find reads the SQL.
func Find(dialect sqltext.Dialect, sql string) *Statement {
	r := reader{sql: sql, dialect: dialect, Statement: new(Statement)}
	count := 0
	for statement := range r.tree().split(";") {
		r.query(statement, nil, new(relation))
		count++
	}
	r.Several = count > 1
	unread := slices.DeleteFunc(r.unread, func(v Value) bool { return v.Kind == 0 })
	if len(unread) > 0 && len(r.Tables) > 0 {
		anywhere := flow{columns: []Column{{Name: AnyColumn, Tables: r.Tables}}, values: unread}
		r.meet(Searched, anywhere.by(Computed), flow{}, nil)
	}
	return r.Statement
}

// A reader adds to a statement as it reads the SQL.
type reader struct {
	*Statement
	sql     string
	dialect sqltext.Dialect
	// unread has every placeholder and string. Each is set to zero when an expression reads it.
	unread []Value
}

// read returns the value of a placeholder or a string.
func (r *reader) read(n node) Value {
	r.unread[n.value] = Value{}
	return Value{Token: n.Token, Arg: n.arg}
}
