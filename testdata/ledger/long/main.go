// Long runs statements that carry more than a recording shows.
package main

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"

	_ "github.com/mattn/go-sqlite3"
)

// A letter counts how often it is asked for its value.
type letter struct{ asked *int }

func (l letter) Value() (driver.Value, error) {
	*l.asked++
	return strings.Repeat("terms apply. ", 25) + "You owe 100.", nil
}

func main() {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		panic(err)
	}
	run := func(statement string, args ...any) {
		if _, err := db.Exec(statement, args...); err != nil {
			panic(err)
		}
	}
	var asked int
	var many []any
	for i := range 40 {
		many = append(many, i)
	}
	run("SELECT ?, ?", 1, "short")
	run("SELECT :note, :data", sql.Named("note", letter{&asked}), sql.Named("data", []byte("plain")))
	run("SELECT ?"+strings.Repeat(", ?", 39), many...)
	run("SELECT " + strings.Repeat("1 + ", 900) + strings.Repeat(" ", 3000) + "42")
	fmt.Println(asked)
}
