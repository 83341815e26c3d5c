// Shop does in Go what the Spring Boot service in bench/jvm does: an order reads a customer, asks for a price and writes a purchase.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"

	_ "modernc.org/sqlite"
)

const schema = `
	CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, referrer INTEGER);
	CREATE TABLE purchase (id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER);
	INSERT INTO customer VALUES (1, 'Al', NULL), (2, 'Bo', 1)`

type customer struct {
	id       int64
	name     string
	referrer sql.NullInt64
}

type receipt struct {
	ID       int64  `json:"id"`
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
}

// A shop is the HTTP service under load. prices is the URL of the price server.
type shop struct {
	db     *sql.DB
	client *http.Client
	prices string
}

// customer loads a customer from the database.
func (s *shop) customer(ctx context.Context, id string) (c customer, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT id, name, referrer FROM customer WHERE id = ?", id).Scan(&c.id, &c.name, &c.referrer)
	return c, err
}

// price asks the price server for an item's price.
func (s *shop) price(sku string) (cents int, err error) {
	response, err := s.client.Get(s.prices + "/price/" + sku)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&cents)
	return cents, err
}

// discount returns the price of an order's unit number i. A referred customer pays 100 cents less from the third unit on.
func discount(c customer, unit, i int) int {
	if c.referrer.Valid && i > 1 {
		return unit - 100
	}
	return unit
}

// place prices an order, stores the purchase, and returns the receipt.
func (s *shop) place(ctx context.Context, id, sku string, qty int) (r receipt, err error) {
	c, err := s.customer(ctx, id)
	if err != nil {
		return r, err
	}
	unit, err := s.price(sku)
	if err != nil {
		return r, err
	}
	r.Customer = c.name
	for i := range qty {
		r.Cents += discount(c, unit, i)
	}
	err = s.db.QueryRowContext(ctx, "INSERT INTO purchase (customer, cents) VALUES (?, ?) RETURNING id", c.id, r.Cents).Scan(&r.ID)
	return r, err
}

// order handles POST /orders/{customer}.
func (s *shop) order(w http.ResponseWriter, request *http.Request) {
	qty, err := strconv.Atoi(request.FormValue("qty"))
	if err != nil || qty <= 0 {
		http.Error(w, "qty must be positive", http.StatusBadRequest)
		return
	}
	r, err := s.place(request.Context(), request.PathValue("customer"), request.FormValue("sku"), qty)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	json.NewEncoder(w).Encode(r)
}

func main() {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	// Each connection would have a database of its own.
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(schema); err != nil {
		log.Fatal(err)
	}
	stub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, 995) }))
	s := &shop{db, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, stub.URL}
	http.HandleFunc("POST /orders/{customer}", s.order)
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
