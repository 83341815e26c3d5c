package payments

import (
	"context"
	"database/sql"
	"errors"
)

// ErrNoOrder is returned for an order that was never placed.
var ErrNoOrder = errors.New("no such order")

// Order is something to be paid for. Its amount is in cents.
type Order struct {
	ID       int64  `json:"id"`
	Card     string `json:"card"`
	Amount   int64  `json:"amount"`
	Attempts int    `json:"-"`
}

// Store keeps orders, and the ledger of their charges.
type Store struct {
	db *sql.DB
}

// NewStore creates the tables in an empty database.
func NewStore(ctx context.Context, db *sql.DB) (*Store, error) {
	_, err := db.ExecContext(ctx, `
		CREATE TABLE orders (id INTEGER PRIMARY KEY, card TEXT, amount INTEGER, attempts INTEGER DEFAULT 0);
		CREATE TABLE charges (key TEXT PRIMARY KEY, order_id INTEGER, receipt TEXT)`)
	return &Store{db}, err
}

// AddOrder places an order.
func (s *Store) AddOrder(ctx context.Context, order Order) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO orders (id, card, amount) VALUES (?, ?, ?)`, order.ID, order.Card, order.Amount)
	return err
}

// Order finds an order.
func (s *Store) Order(ctx context.Context, id int64) (Order, error) {
	order := Order{ID: id}
	err := s.db.QueryRowContext(ctx, `SELECT card, amount, attempts FROM orders WHERE id = ?`, id).
		Scan(&order.Card, &order.Amount, &order.Attempts)
	if errors.Is(err, sql.ErrNoRows) {
		return Order{}, ErrNoOrder
	}
	return order, err
}

// SetAttempts notes how often payment of an order has been tried.
func (s *Store) SetAttempts(ctx context.Context, id int64, attempts int) error {
	_, err := s.db.ExecContext(ctx, `UPDATE orders SET attempts = ? WHERE id = ?`, attempts, id)
	return err
}

// Receipt returns the receipt of a charge, or "" if there is no such charge.
func (s *Store) Receipt(ctx context.Context, key string) (string, error) {
	var receipt string
	err := s.db.QueryRowContext(ctx, `SELECT receipt FROM charges WHERE key = ?`, key).Scan(&receipt)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return receipt, err
}

// AddCharge enters a charge in the ledger.
func (s *Store) AddCharge(ctx context.Context, key string, id int64, receipt string) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO charges VALUES (?, ?, ?)`, key, id, receipt)
	return err
}

// CountCharges returns how often an order has been charged.
func (s *Store) CountCharges(ctx context.Context, id int64) (int, error) {
	var count int
	err := s.db.QueryRowContext(ctx, `SELECT count(*) FROM charges WHERE order_id = ?`, id).Scan(&count)
	return count, err
}
