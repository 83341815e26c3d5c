// Ledger uses database/sql in each of its ways, on SQLite through cgo.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"log"
	"time"

	_ "github.com/mattn/go-sqlite3"
)

// cents reaches the driver as another value than it is.
type cents struct{ units, rest int64 }

func (c cents) Value() (driver.Value, error) { return 100*c.units + c.rest, nil }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

//go:noinline
func write(db *sql.DB) {
	must(db.Exec(`CREATE TABLE entries (id INTEGER PRIMARY KEY, note TEXT, amount, password TEXT)`))
	must(db.Exec(`INSERT INTO entries VALUES (?, ?, ?, ?)`, 1, "tea", cents{2, 50}, "canary-bind"))
	must(db.Exec(`INSERT INTO entries (id, note, amount) VALUES (2, :note, :amount)`, sql.Named("note", nil), sql.Named("amount", 0.25)))
	must(db.Exec(`UPDATE entries SET note = ? WHERE id > 5`, time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)))
	_, _ = db.Exec(`INSERT INTO entries (id) VALUES (?)`, 1)
}

//go:noinline
func visit(id int) {}

//go:noinline
func read(db *sql.DB) {
	rows := must(db.Query(`SELECT * FROM entries ORDER BY id`))
	for id := 1; rows.Next(); id++ {
		visit(id)
	}
	var note string
	_ = db.QueryRow(`SELECT note FROM entries WHERE id = ?`, 1).Scan(&note)
	_ = db.QueryRow(`SELECT note FROM entries WHERE id = ?`, 9).Scan(&note)
	_ = db.QueryRow(`SELECT missing FROM entries`).Scan(&note)
	rows = must(db.Query(`WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n + 1 FROM c WHERE n < 20) SELECT n FROM c`))
	for rows.Next() {
		continue
	}
}

//go:noinline
func prepare(db *sql.DB) {
	insert := must(db.Prepare(`INSERT INTO entries (id) VALUES (?)`))
	must(insert.Exec(10))
	must(insert.Exec(11))
	var count int
	_ = must(db.Prepare(`SELECT count(*) AS n FROM entries WHERE id >= ?`)).QueryRow(10).Scan(&count)
	_, _ = db.Prepare(`NONSENSE`)
}

//go:noinline
func transact(db *sql.DB) {
	kept := must(db.Begin())
	defer func() { _ = kept.Rollback() }()
	must(kept.Exec(`DELETE FROM entries WHERE id >= 10`))
	must(must(kept.Prepare(`DELETE FROM entries WHERE id = ?`)).Exec(2))
	_ = kept.Commit()

	conn := must(db.Conn(context.Background()))
	defer conn.Close()
	undone := must(conn.BeginTx(context.Background(), nil))
	must(undone.Query(`SELECT 1`)).Close()
	_ = undone.Rollback()
	must(conn.ExecContext(context.Background(), `DELETE FROM entries`))
	must(conn.QueryContext(context.Background(), `SELECT 2`)).Close()
}

//go:noinline
func late(db *sql.DB) {
	must(db.Query(`SELECT 3`)).Next()
	db.Close()
	_, _ = db.Exec(`DELETE FROM entries WHERE id = ?`, 3)
}

func main() {
	db := must(sql.Open("sqlite3", ":memory:"))
	db.SetMaxOpenConns(1)
	write(db)
	read(db)
	prepare(db)
	transact(db)
	late(db)
	fmt.Println("done")
}
