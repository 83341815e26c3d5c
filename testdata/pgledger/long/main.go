// Long has pgx send more than a recording shows. Its argument is a connection string.
package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asked counts the calls of Value.
var asked int

type euros int

func (e euros) Value() (driver.Value, error) {
	asked++
	return int64(e) * 100, nil
}

const insert = "INSERT INTO pay (who, cents) VALUES ($1, $2)"

func single(conn *pgx.Conn, db *sql.DB) {
	must(conn.Exec(ctx, insert, "plain", 1))
	must(conn.Exec(ctx, insert, strings.Repeat("x", 300)+"END", 2))
	must(conn.Exec(ctx, insert, "valued", euros(3)))
	must(conn.Exec(ctx, insert, pgx.QueryExecModeSimpleProtocol, "simple", euros(4)))
	must(conn.Exec(ctx, "INSERT INTO pay (who, cents) VALUES (@who, @cents)", pgx.NamedArgs{"who": "named", "cents": euros(5)}))
	must(db.Exec(insert, "standard", euros(6)))
	must(conn.Prepare(ctx, "pay", insert))
	must(conn.Exec(ctx, "pay", "prepared", 7))
}

// batched gives up after the first of its results, though the server runs all 40 statements.
func batched(conn *pgx.Conn) {
	batch := new(pgx.Batch)
	for i := range 40 {
		batch.Queue(insert, "batch", euros(i)).Exec(func(pgconn.CommandTag) error { return errors.New("enough") })
	}
	fmt.Println(conn.SendBatch(ctx, batch).Close())
}

func copied(conn *pgx.Conn) {
	rows := [][]any{{"ann", euros(1)}, {nil, 2}}
	must(conn.CopyFrom(ctx, pgx.Identifier{"pay"}, []string{"who", "cents"}, pgx.CopyFromRows(rows)))
}

func main() {
	conn := must(pgx.Connect(ctx, os.Args[1]))
	defer conn.Close(ctx)
	must(conn.Exec(ctx, "CREATE TABLE pay (who text, cents int)"))
	single(conn, must(sql.Open("pgx", os.Args[1])))
	batched(conn)
	copied(conn)
	must(conn.PgConn().Exec(ctx, "DROP TABLE pay").ReadAll())
	fmt.Println(asked)
}
