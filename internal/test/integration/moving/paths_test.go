package moving_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake" //nolint:depguard // the old release uses it
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// takeCounterAway runs keywright convert TABLE --to snowflake --execute --swap.
func (a *app) takeCounterAway(table string) {
	a.Helper()
	result, err := convert.Execute(a.Context(), a.pool(a.old), convert.Request{Table: table, To: convert.Snowflake}, convert.Options{Swap: true})
	a.must(err)
	a.equal(result.Outcome, convert.Converted)
}

// migrates checks that AutoMigrate works, and that it changes no column.
func (a *app) migrates(db *gorm.DB, models ...any) {
	a.Helper()
	columns := func() (all []string) {
		for _, model := range models {
			types, err := a.old.Migrator().ColumnTypes(model)
			a.must(err)
			for _, c := range types {
				name, _ := c.ColumnType()
				counts, _ := c.AutoIncrement()
				all = append(all, fmt.Sprint(c.Name(), " ", name, " ", counts))
			}
		}
		return all
	}
	before := columns()
	a.must(db.AutoMigrate(models...))
	a.equal(columns(), before)
}

func TestFromGORMsModel(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		type Post struct {
			gorm.Model
			UserID uint
		}
		type User struct {
			gorm.Model
			Name  string
			Posts []Post
		}
		a.must(a.old.AutoMigrate(&User{}, &Post{}))
		oldWrites := func() { a.must(a.old.Create(&User{Name: "old", Posts: []Post{{}}}).Error) }
		oldReads := func(id uint) {
			var user User
			a.must(a.old.Preload("Posts").First(&user, id).Error)
			a.equal([]any{user.Name, len(user.Posts)}, []any{"new", 1})
		}
		oldWrites()
		{
			type Post struct {
				sqltypes.Model[sqltypes.SnowflakeOf[Post]]
				UserID sqltypes.Snowflake
			}
			type User struct {
				sqltypes.Model[sqltypes.Snowflake]
				Name  string
				Posts []Post
			}
			db, plugin := a.deploy(leased)
			a.migrates(db, &User{}, &Post{})
			newWrites := func() sqltypes.Snowflake {
				user := User{Name: "new", Posts: []Post{{}}}
				a.must(db.Create(&user).Error)
				return user.ID
			}
			for range 3 {
				oldReads(uint(newWrites()))
				oldWrites()
			}
			a.takeCounterAway("users")
			a.takeCounterAway("posts")
			a.must(plugin.Check(db, &User{}, &Post{}))
			a.migrates(db, &User{}, &Post{})
			last := newWrites()
			a.equal(time.Since(keys.Layout{}.Decode(last).Time).Abs() < time.Hour, true)

			var seen []sqltypes.Snowflake
			for after := sqltypes.Snowflake(0); ; after = seen[len(seen)-1] {
				var page []User
				if a.must(db.Where("id > ?", after).Order("id").Limit(3).Find(&page).Error); len(page) == 0 {
					break
				}
				for _, user := range page {
					seen = append(seen, user.ID)
				}
			}
			a.equal([]any{len(seen), seen[0], seen[7]}, []any{8, sqltypes.Snowflake(1), last})
			a.must(db.Delete(&User{}, last).Error)
			a.equal(a.count("users WHERE deleted_at IS NULL"), 7)

			type Badge struct { // a table that refers to a moved key
				ID     sqltypes.Snowflake
				UserID sqltypes.Snowflake
				User   User
				Posts  []Post `gorm:"many2many:badge_posts"`
			}
			a.must(db.AutoMigrate(&Badge{}))
			a.must(db.Create(&Badge{UserID: last}).Error)
		}
	})
}

type User struct {
	sqltypes.Model[sqltypes.Snowflake] // was gorm.Model
	Posts                              []Post
}

type Post struct {
	gorm.Model                    // this one can move later
	UserID     sqltypes.Snowflake // was uint
}

func TestAModelMovesBeforeThoseThatReferToIt(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		{
			type Post struct {
				gorm.Model
				UserID uint
			}
			type User struct {
				gorm.Model
				Posts []Post
			}
			a.must(errors.Join(a.old.AutoMigrate(&User{}, &Post{}), a.old.Create(&User{Posts: []Post{{}}}).Error))
		}
		db, plugin := a.deploy(leased)
		a.migrates(db, &User{}, &Post{})
		a.takeCounterAway("users")
		a.must(errors.Join(plugin.Check(db, &User{}, &Post{}), db.Create(&User{Posts: []Post{{}}}).Error))

		var users []User
		a.must(db.Preload("Posts").Order("id").Find(&users).Error)
		a.equal([]bool{users[0].ID == 1, users[1].ID > 1<<50}, []bool{true, true})
		a.equal([]uint{users[0].Posts[0].ID, users[1].Posts[0].ID}, []uint{1, 2})
	})
}

func TestFromGORMsModelWithNumbersInJSON(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		type numbered struct {
			ID   uint `gorm:"primaryKey;autoIncrement:false" keywright:"snowflake"`
			Body string
		}
		a.must(a.old.AutoMigrate(&note[uint]{}))
		db, _ := a.deploy(gormplugin.Config{Lease: true, Layout: keys.LayoutJS53})
		db = db.Table("notes").Session(&gorm.Session{})
		for range 3 {
			a.must(errors.Join(a.old.Create(&note[uint]{}).Error, db.AutoMigrate(&numbered{}), db.Create(&numbered{}).Error))
		}
		a.takeCounterAway("notes")
		var row, last numbered
		a.must(errors.Join(db.AutoMigrate(&numbered{}), db.Create(&row).Error, db.Last(&last).Error))
		a.equal([]bool{row == last, row.ID > 1<<40, row.ID < 1<<53, a.count("notes") == 7}, []bool{true, true, true, true})

		a.must(db.Migrator().DropTable("notes")) // a new database
		a.must(errors.Join(db.AutoMigrate(&numbered{}), db.Create(&last).Error))
		fresh, _ := a.deploy(gormplugin.Config{Lease: true, Layout: keys.LayoutJS53})
		row = numbered{}
		a.must(fresh.Table("notes").Create(&row).Error)
		a.equal(row.ID > 1<<40, true)
	})
}

func TestGORMsOwnColumnForGooglesUUID(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		a.must(a.old.AutoMigrate(&note[uuid.UUID]{}))
		columns, err := a.old.Migrator().ColumnTypes(&note[uuid.UUID]{})
		a.must(err)
		name, _ := columns[0].ColumnType()
		a.equal(name, pick(a, "varchar(191)", "text", "text"))
	})
}

func TestWhatGobDecodes(t *testing.T) {
	for _, c := range []struct {
		stored, into any
		decodes      bool
	}{
		{int64(7), new(sqltypes.Snowflake), true},
		{snowflake.ID(7), new(sqltypes.Snowflake), true},
		{[16]byte(oldID), new(sqltypes.UUID), true}, // as a key has always been stored
		{uint(7), new(sqltypes.Snowflake), false},
		{uuid.UUID(oldID), new(sqltypes.UUIDText), false},
	} {
		var stream bytes.Buffer
		if err := errors.Join(gob.NewEncoder(&stream).Encode(c.stored), gob.NewDecoder(&stream).Decode(c.into)); (err == nil) != c.decodes {
			t.Errorf("a %T into a %T gives %v", c.stored, c.into, err)
		}
	}
}

func TestFromGooglesUUID(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		type Post struct {
			ID     uuid.UUID `gorm:"type:char(36)"`
			UserID uuid.UUID `gorm:"type:char(36)"`
		}
		type User struct {
			ID    uuid.UUID `gorm:"type:char(36)"`
			Name  string
			Posts []Post
		}
		a.must(a.old.AutoMigrate(&User{}, &Post{}))
		old := User{ID: uuid.New(), Posts: []Post{{ID: uuid.New()}}}
		a.must(a.old.Create(&old).Error)
		oldReads := func(id uuid.UUID) {
			var user User
			a.must(a.old.Preload("Posts").First(&user, "id = ?", id).Error)
			a.equal(len(user.Posts), 1)
		}
		{
			type Post struct {
				ID     sqltypes.UUIDText `gorm:"type:char(36)"`
				UserID sqltypes.UUIDText `gorm:"type:char(36)"`
			}
			type User struct {
				ID    sqltypes.UUIDText `gorm:"type:char(36)"`
				Name  string
				Posts []Post
			}
			db, plugin := a.deploy(gormplugin.Config{})
			a.migrates(db, &User{}, &Post{})
			fresh := User{Posts: []Post{{}}}
			a.must(db.Create(&fresh).Error)
			oldReads(uuid.UUID(fresh.ID))
			a.equal(uuid.UUID(fresh.ID).Version(), uuid.Version(7))

			var user User
			a.must(db.Preload("Posts").First(&user, sqltypes.UUIDText(old.ID)).Error)
			user.Name = "renamed"
			a.must(db.Save(&user).Error)
			a.equal([]int{a.count("users"), a.count("posts"), len(user.Posts)}, []int{2, 2, 1})
			a.must(plugin.Check(db, &User{}, &Post{}))
		}
	})
}

func TestFromGooglesNullUUID(t *testing.T) {
	type before struct {
		ID     int64
		Editor uuid.NullUUID
	}
	type untagged struct {
		ID     int64
		Editor *sqltypes.UUIDText
	}
	eachApp(t, testdb.All(), func(a *app) {
		type Note before
		a.must(a.old.AutoMigrate(&Note{}))
		columns, err := a.old.Migrator().ColumnTypes(&Note{})
		a.must(err)
		name, _ := columns[1].ColumnType()
		a.equal(name, pick(a, "longblob", "bytea", "blob"))
		db, plugin := a.deploy(gormplugin.Config{})
		{
			type Note struct {
				ID     int64
				Editor *sqltypes.UUIDText `gorm:"type:bytes"`
			}
			a.migrates(db, &Note{})
			a.must(plugin.Check(db, &Note{}))
		}
		{
			type Note untagged
			a.refuses(plugin.Check(db, &Note{}), gormplugin.ErrSchema, "notes.editor") // nothing says that text is meant
			a.must(a.old.Table("notes").Create([]before{{}, {Editor: uuid.NullUUID{UUID: uuid.UUID(oldID), Valid: true}}}).Error)
			a.must(plugin.Check(db, &Note{}))

			id := sqltypes.UUIDText(oldID)
			var found []Note
			a.must(errors.Join(db.Create(&Note{Editor: &id}).Error, db.Where("editor = ?", id).Order("id").Find(&found).Error))
			a.equal(found, []Note{{2, &id}, {3, &id}})

			a.must(a.old.Exec("UPDATE notes SET editor = ?", oldID[:]).Error)
			a.refuses(plugin.Check(db, &Note{}), gormplugin.ErrSchema, "declare the field as sqltypes.UUID")
		}
	})
}

type snowflakeNote = note[sqltypes.Snowflake]

// oldNotes stores keys as a replica with bwmarrin's library does.
func (a *app) oldNotes(node int64, n int) error {
	generator, err := snowflake.NewNode(node)
	rows := make([]note[int64], n)
	for i := range rows {
		rows[i].ID = generator.Generate().Int64()
	}
	return errors.Join(err, a.old.Create(rows).Error)
}

func twitter(nodes keys.NodeRange) gormplugin.Config {
	return gormplugin.Config{Lease: true, Layout: keys.LayoutTwitter, Nodes: nodes}
}

func TestFromBwmarrinsSnowflake(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		a.must(a.old.AutoMigrate(&note[int64]{}))
		a.must(errors.Join(a.oldNotes(0, 5), a.oldNotes(3, 5)))

		db, plugin := a.deploy(gormplugin.Config{Lease: true, Namespace: "another layout"})
		a.refuses(db.Create(&snowflakeNote{}).Error, gormplugin.ErrSchema, "sort before", "keys.LayoutTwitter")
		a.refuses(plugin.Check(db, &snowflakeNote{}), gormplugin.ErrSchema, "sort before")
		a.must(db.Last(&snowflakeNote{}).Error)

		for range 2 { // a restart does not make them look like its own
			db, plugin = a.deploy(twitter(keys.NodeRange{}))
			a.refuses(db.Create(&snowflakeNote{}).Error, gormplugin.ErrSchema, "nodes [0 3]", "Config.Nodes")
			a.must(plugin.Close())
		}
		db, _ = a.deploy(twitter(keys.NodeRange{First: 3}))
		a.refuses(db.Create(&snowflakeNote{}).Error, gormplugin.ErrSchema, "nodes [3]")
		a.equal(a.count("notes"), 10)

		for range 2 { // the second replica finds the first's keys
			db, plugin = a.deploy(twitter(keys.NodeRange{First: 512, Count: 512}))
			a.migrates(db, &snowflakeNote{})
			done := make(chan error)
			go func() { done <- a.oldNotes(0, 200) }()
			a.must(errors.Join(db.Create(make([]snowflakeNote, 200)).Error, <-done))
			time.Sleep(2 * time.Millisecond) // node 0 starts anew in the next round
		}
		a.equal(a.count("notes"), 810)

		a.takeCounterAway("notes")
		a.must(plugin.Check(db, &snowflakeNote{}))
		var fresh, last snowflakeNote
		a.must(errors.Join(db.Create(&fresh).Error, db.Last(&last).Error))
		a.equal(last, fresh)
	})
}

func TestOldImportedAndLeasedKeysAreLeftAlone(t *testing.T) {
	eachApp(t, testdb.All(), func(a *app) {
		lastWeek, err := keys.Layout{}.Encode(keys.Parts{Time: time.Now().AddDate(0, 0, -7), Node: 1})
		a.must(err)
		imported, err := keys.Layout{}.Encode(keys.Parts{Time: time.Now().Add(-time.Hour), Node: 1023})
		a.must(err)
		a.createNotes("BIGINT", -1, 1, 4096, lastWeek, imported)
		for i := range 4 {
			db, plugin := a.deploy(leased)
			a.must(db.Create(&snowflakeNote{}).Error)
			a.must(plugin.Check(db, &snowflakeNote{}))
			if i%2 == 0 { // the next replica takes this node
				a.must(plugin.Close())
			}
		}
	})
}

func TestAStrangerOnTheLeasedNodeIsFoundInAShard(t *testing.T) {
	t.Parallel()
	home, shard := newApp(t, testdb.SQLite), newApp(t, testdb.SQLite)
	shard.createNotes("BIGINT")
	_, plugin := home.deploy(twitter(keys.NodeRange{}))
	db := testdb.GORM(t, shard.address)
	shard.must(errors.Join(db.Use(plugin), shard.oldNotes(int64(plugin.Snowflake().Node()), 5)))
	shard.refuses(db.Create(&snowflakeNote{}).Error, gormplugin.ErrSchema, "Config.Nodes")
}
