module github.com/keywright/keywright

go 1.25

// These are old on purpose, since go get raises an application's versions to them.
// scripts/test runs on these, and on the current ones that go.work selects.
require (
	github.com/go-zookeeper/zk v1.0.4
	github.com/gofrs/flock v0.12.1
	github.com/google/uuid v1.6.0
	github.com/jackc/pgx/v5 v5.6.0
	github.com/jinzhu/inflection v1.0.0
	golang.org/x/sync v0.9.0
	gorm.io/gorm v1.30.0
	pgregory.net/rapid v1.2.0
)

require (
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20221227161230-091c0ba34f0a // indirect
	github.com/jackc/puddle/v2 v2.2.1 // indirect
	github.com/jinzhu/now v1.1.5 // indirect
	golang.org/x/crypto v0.17.0 // indirect
	golang.org/x/sys v0.22.0 // indirect
	golang.org/x/text v0.20.0 // indirect
)
