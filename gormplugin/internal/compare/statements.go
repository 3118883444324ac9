package compare

import (
	"strings"
	"sync"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/engine/sqltext"
)

// statements remembers what was found in recent SQL, since an application sends the same text again and again.
type statements struct {
	mu    sync.RWMutex
	found map[string]*meeting.Statement
	size  int // of all the SQL in found
}

// mostSQL bounds the text that is remembered. What is found in it takes up to 25 times as much.
const mostSQL = 512 << 10

func (s *statements) find(dialect sqltext.Dialect, sql string, args int) *meeting.Statement {
	s.mu.RLock()
	found := s.found[sql]
	s.mu.RUnlock()
	if found != nil {
		return found
	}
	sql = strings.Clone(sql) // GORM's buffer may be far larger
	found = read(dialect, sql, args)
	if len(sql) > mostSQL/4 {
		return found
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.size += len(sql); s.found == nil || s.size > mostSQL {
		s.found, s.size = map[string]*meeting.Statement{}, len(sql)
	}
	s.found[sql] = found
	return found
}

func read(dialect sqltext.Dialect, sql string, args int) *meeting.Statement {
	found := meeting.Find(dialect, sql)
	if dialect == sqltext.MySQL && found.Args != args && strings.Contains(sql, `\`) { // the session's mode may read strings otherwise
		if other := meeting.Find(dialect|sqltext.NoBackslashEscapes, sql); other.Args == args {
			return other
		}
	}
	return found
}
