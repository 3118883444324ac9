package mysql

// The proof takes parents before their children, because a wrong row in a parent's copy
// makes the cascades to a child's copy go wrong. Tables whose foreign keys form a loop
// have no such order. There a wrong row can spoil a proved one, and then be mended or
// deleted before the proof comes to it.

import (
	"slices"

	"github.com/keywright/keywright/internal/schema"
)

// findLoops gives the last table of each such loop the job of proving all of it in one snapshot.
func (f *family) findLoops() {
	ancestors := map[*member][]*member{}
	for _, t := range f.tables {
		ancestors[t] = f.ancestors(t, nil)
	}
	for _, t := range f.tables {
		loop := slices.DeleteFunc(slices.Clone(f.tables), func(other *member) bool {
			return !slices.Contains(ancestors[t], other) || !slices.Contains(ancestors[other], t)
		})
		if len(loop) == 0 || loop[len(loop)-1] != t || !cascadesWithin(loop) || !slices.ContainsFunc(loop, f.misleads) {
			continue
		}
		for _, other := range loop {
			t.Loop = append(t.Loop, other.mirrored)
		}
	}
}

// ancestors adds the members that a table's foreign keys lead to, at any depth.
func (f *family) ancestors(t *member, found []*member) []*member {
	for _, parent := range f.tables {
		refers := slices.ContainsFunc(t.Table.ForeignKeys, func(k *schema.ForeignKey) bool { return k.Parent == parent.Table.Name })
		if refers && !slices.Contains(found, parent) {
			found = f.ancestors(parent, append(found, parent))
		}
	}
	return found
}

func cascadesWithin(loop []*member) bool {
	return slices.ContainsFunc(loop, func(child *member) bool {
		return slices.ContainsFunc(loop, func(parent *member) bool { return cascadesTo(parent.Title(), child) })
	})
}

func cascadesTo(parent string, child *member) bool {
	return slices.ContainsFunc(child.Table.ForeignKeys, func(k *schema.ForeignKey) bool { return k.Parent.String() == parent && cascades(k) })
}

// misleads reports whether a cascade that a table's copy has missed can send later ones astray.
// A missed delete cannot: it leaves a row that no right row refers to. Nor can a missed NULL,
// unless rows refer to that column, or it is unique and so gets its row pushed out of the copy.
func (f *family) misleads(t *member) bool {
	var identifying []string
	for _, index := range t.Table.Indexes {
		switch columns := index.Columns(); {
		case index.Unique && (columns == nil || slices.ContainsFunc(columns, func(c string) bool { return t.Table.Column(c).Generated })):
			for _, c := range t.Table.Columns { // an expression may use any of them
				identifying = append(identifying, c.Name)
			}
		case index.Unique:
			identifying = append(identifying, columns...)
		}
	}
	for _, child := range f.tables {
		for _, k := range child.Table.ForeignKeys {
			if k.Parent == t.Table.Name {
				identifying = append(identifying, k.ParentColumns...)
			}
		}
	}
	return slices.ContainsFunc(t.Table.ForeignKeys, func(k *schema.ForeignKey) bool {
		setsNull := acts(k.OnDelete) && k.OnDelete != "CASCADE"
		return acts(k.OnUpdate) || setsNull && slices.ContainsFunc(k.Columns, func(c string) bool { return slices.Contains(identifying, c) })
	})
}
