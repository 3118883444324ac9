package ddl

import (
	"reflect"
	"testing"

	"github.com/keywright/keywright/internal/schema"
)

func TestParseMySQL(t *testing.T) {
	got := ParseMySQL("CREATE TABLE `a (b` (\n  `key` int NOT NULL COMMENT 'it''s, \\' )',\n  KEY `k` (`key`),\n" +
		"  CONSTRAINT `f``k` FOREIGN KEY (`key`) REFERENCES `d.b`.`p` (`id`) ON DELETE CASCADE,\n  CONSTRAINT `c` CHECK ((`key` > 0))\n" +
		") ENGINE=InnoDB AUTO_INCREMENT=7 COMMENT='AUTO_INCREMENT=9'")
	want := MySQLTable{
		Items:       []string{"`key` int NOT NULL COMMENT 'it''s, \\' )'", "KEY `k` (`key`)"},
		ForeignKeys: []MySQLForeignKey{{"f`k", "(`key`)", "d.b", "p", "(`id`) ON DELETE CASCADE"}},
		Checks:      []MySQLCheck{{"c", "CHECK ((`key` > 0))"}},
		Options:     "ENGINE=InnoDB COMMENT='AUTO_INCREMENT=9'", Counter: "7",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if column := got.Column("KEY"); column.String() != want.Items[0] || got.Column("k") != nil {
		t.Errorf("the column is %q", column)
	}
}

func TestAMySQLColumnChangesOnlyInItsType(t *testing.T) {
	var (
		bigint   = schema.Type{SQL: "bigint", Kind: schema.Integer}
		unsigned = schema.Type{SQL: "bigint unsigned", Kind: schema.Integer, Unsigned: true}
		binary   = schema.Type{SQL: "binary(16)", Kind: schema.Binary}
		longer   = schema.Type{SQL: "varchar(40)", Kind: schema.Text}
		exact    = schema.Type{SQL: "varchar(9)", Kind: schema.Text, Charset: "ascii", Collation: "ascii_bin"}
	)
	for _, c := range []struct {
		before string
		from   schema.Kind
		to     schema.Type
		after  string // empty if it is refused
	}{
		{"int(11) NOT NULL AUTO_INCREMENT COMMENT 'unsigned' CHECK (`c` > 0)", schema.Integer, bigint, "bigint NOT NULL AUTO_INCREMENT COMMENT 'unsigned' CHECK (`c` > 0)"},
		{"int(7) unsigned zerofill DEFAULT '0000001' /*!80023 INVISIBLE */", schema.Integer, unsigned, "bigint(7) unsigned zerofill DEFAULT '0000001' /*!80023 INVISIBLE */"},
		{"int unsigned NOT NULL", schema.Integer, bigint, "bigint NOT NULL"},
		{"varchar(9) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT 'a'", schema.Text, longer, "varchar(40) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT 'a'"},
		{"varchar(9) COLLATE utf8mb4_bin DEFAULT 'a'", schema.Text, exact, "varchar(9) CHARACTER SET ascii COLLATE ascii_bin DEFAULT 'a'"},
		{"varchar(9) DEFAULT '7'", schema.Text, bigint, "bigint DEFAULT '7'"},
		{"varchar(9) DEFAULT ''", schema.Text, bigint, ""},
		{"char(36) CHARACTER SET ascii DEFAULT (uuid())", schema.Text, binary, "binary(16) DEFAULT (unhex(replace((uuid()), '-', '')))"},
		{"char(36) DEFAULT '017f22e2-79b0-7cc3-98c4-dc0c0c07398f'", schema.Text, binary, "binary(16) DEFAULT X'017f22e279b07cc398c4dc0c0c07398f'"},
		{"char(36) DEFAULT 'none'", schema.Text, binary, ""},
	} {
		got, ok := ParseMySQL("CREATE TABLE t (`c` "+c.before+")").Column("c").Retype(c.from, c.to)
		if ok != (c.after != "") || ok && got.String() != "`c` "+c.after {
			t.Errorf("%s: got %s (%v), want %s", c.before, got, ok, c.after)
		}
	}
}

func TestWithoutCounter(t *testing.T) {
	for before, after := range map[string]string{
		"bigint NOT NULL AUTO_INCREMENT COMMENT 'a AUTO_INCREMENT'": "bigint NOT NULL COMMENT 'a AUTO_INCREMENT'",
		"bigint NOT NULL DEFAULT nextval(`a b`.`s`) COMMENT 'x'":    "bigint NOT NULL COMMENT 'x'",
		"bigint DEFAULT 7": "bigint DEFAULT 7",
	} {
		if got := ParseMySQL("CREATE TABLE t (c " + before + ")").Column("c").WithoutCounter().String(); got != "c "+after {
			t.Errorf("got %s, want %s", got, after)
		}
	}
}

func TestASQLiteColumnChangesOnlyInItsType(t *testing.T) {
	for before, after := range map[string]string{
		`CREATE TABLE "t(" (a, b VARCHAR (3, 6) /* c */ NOT NULL)`: `CREATE TABLE "t(" (a, b blob /* c */ NOT NULL)`,
		`CREATE TABLE t (a DEFAULT ',', [b])`:                      `CREATE TABLE t (a DEFAULT ',', [b] blob)`,
		`CREATE TABLE t (a, b CHAR(1)CHECK (b))`:                   `CREATE TABLE t (a, b blob CHECK (b))`,
	} {
		if got, ok := RetypeSQLite(before, 1, "blob"); !ok || got != after {
			t.Errorf("got %s, want %s", got, after)
		}
	}
}
