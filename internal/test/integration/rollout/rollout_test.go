package rollout_test

import (
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

const linesPerCart = 3

// retryable matches the errors that docs/convert-mysql.md tells an application to retry.
var retryable = regexp.MustCompile(`Error (1213|1412|1615)`)

// A storedLine is a line as its writer was told that it is stored.
type storedLine struct {
	ID, CartID int64
	Name, Cart string
}

// A writer creates carts until it is stopped.
type writer struct {
	stop  func()
	carts atomic.Int64
	lines []storedLine
}

// A fleet is the writers of both releases.
type fleet struct {
	*shop
	writers  []*writer
	swapping atomic.Int64 // odd while a conversion runs
	began    sync.Map     // from each writer that is in a create to its start
}

// anyoneWaits reports whether a create is slow. SQLite keeps no queue for its
// lock, so the others must stand back, or that one could wait for ever.
func (f *fleet) anyoneWaits() bool {
	for _, began := range f.began.Range {
		if time.Since(began.(time.Time)) > 100*time.Millisecond {
			return true
		}
	}
	return false
}

func (f *fleet) start(create func(Cart) ([]storedLine, error)) *writer {
	w, number, done := new(writer), len(f.writers), make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for n := 0; ; n++ {
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
			}
			if f.anyoneWaits() {
				continue
			}
			before := f.swapping.Load()
			f.began.Store(w, time.Now())
			lines, err := create(cartOf(fmt.Sprintf("%d.%d", number, n), linesPerCart))
			f.began.Delete(w)
			metSwap := before%2 == 1 || before != f.swapping.Load()
			if err == nil {
				w.lines = append(w.lines, lines...)
				w.carts.Add(1)
			} else if !metSwap || !retryable.MatchString(err.Error()) {
				f.Errorf("writer %d: %v", number, err)
				return
			}
		}
	})
	w.stop = sync.OnceFunc(func() { close(done); running.Wait() })
	f.Cleanup(w.stop)
	f.writers = append(f.writers, w)
	return w
}

func (f *fleet) startOld() *writer {
	return f.start(func(wanted Cart) (lines []storedLine, err error) {
		cart := oldCart{Name: wanted.Name}
		for _, line := range wanted.Lines {
			cart.Lines = append(cart.Lines, oldLine{Name: line.Name})
		}
		err = f.old.Create(&cart).Error
		for _, line := range cart.Lines {
			lines = append(lines, storedLine{0, cart.ID, line.Name, cart.Name}) // GORM guesses the keys of a batch
		}
		return lines, err
	})
}

func (f *fleet) startNew(session gorm.Session) *writer {
	db, _ := f.deploy()
	db = db.Session(&session)
	return f.start(func(cart Cart) (lines []storedLine, err error) {
		err = db.Create(&cart).Error
		for _, line := range cart.Lines {
			lines = append(lines, storedLine{int64(line.ID), int64(cart.ID), line.Name, cart.Name})
		}
		return lines, err
	})
}

// await returns when each writer has created that many more carts.
func (f *fleet) await(carts int64, writers ...*writer) {
	goals := make([]int64, len(writers))
	for i, w := range writers {
		goals[i] = w.carts.Load() + carts
	}
	for i, w := range writers {
		for w.carts.Load() < goals[i] && !f.Failed() {
			time.Sleep(time.Millisecond)
		}
	}
}

func (f *fleet) swap(options convert.Options) {
	f.swapping.Add(1)
	defer f.swapping.Add(1)
	f.convert(options)
}

// verify compares the tables with what the writers were told.
func (f *fleet) verify() {
	var rows []storedLine
	f.must(f.old.Raw("SELECT l.id, l.cart_id, l.name, c.name AS cart FROM `lines` l LEFT JOIN carts c ON c.id = l.cart_id").Scan(&rows).Error)
	stored := map[string]storedLine{}
	for _, row := range rows {
		stored[row.Name] = row
	}
	var written, missing, wrong int
	for _, w := range f.writers {
		for _, line := range w.lines {
			written++
			row, found := stored[line.Name]
			if line.ID == 0 {
				row.ID = 0
			}
			if !found {
				missing++
			} else if row != line {
				wrong++
			}
		}
	}
	if missing+wrong > 0 || written != len(rows) {
		f.Errorf("of %d lines, %d are missing and %d have another cart or key; the table has %d", written, missing, wrong, len(rows))
	}
}

func TestRollingDeployment(t *testing.T) {
	deferred := testdb.SQLite.With("sqlite-deferred", "_txlock=deferred") // where a write after a read waits for no lock
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.SQLite, deferred}, func(t *testing.T, e testdb.Engine) {
		f := &fleet{shop: newShop(t, e, "int")}
		old := f.startOld()
		f.await(5, old)
		f.swap(convert.Options{})

		renewed := []*writer{f.startNew(gorm.Session{}), f.startNew(gorm.Session{}), f.startNew(gorm.Session{PrepareStmt: true})}
		f.await(40, f.writers...)
		old.stop()
		for name, key := range f.keysByName("lines") {
			if key >= leastSnowflake {
				t.Errorf("the line %s has the Snowflake %d while its table has a counter", name, key)
				break
			}
		}

		f.swap(convert.Options{Swap: true})
		f.await(5, renewed...)
		for _, w := range renewed {
			w.stop()
			if last := w.lines[len(w.lines)-1]; last.ID < leastSnowflake || last.CartID < leastSnowflake {
				t.Errorf("after the swap a writer stored %+v, want Snowflakes", last)
			}
		}
		f.verify()
	})
}
