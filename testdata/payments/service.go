package payments

import (
	"context"
	"log/slog"
)

// Service charges each order at most once, however often it is asked to.
type Service struct {
	Store   *Store
	Gateway Gateway
	Log     *slog.Logger
}

// Pay makes the first attempt to pay an order, and returns the receipt.
func (s *Service) Pay(ctx context.Context, id int64) (string, error) {
	order, err := s.Store.Order(ctx, id)
	if err != nil {
		return "", err
	}
	return s.charge(ctx, order, 1)
}

// Retry makes one more attempt, for a client that does not know how the last one ended.
func (s *Service) Retry(ctx context.Context, id int64) (string, error) {
	order, err := s.Store.Order(ctx, id)
	if err != nil {
		return "", err
	}
	return s.charge(ctx, order, order.Attempts+1)
}

func (s *Service) charge(ctx context.Context, order Order, attempt int) (string, error) {
	if err := s.Store.SetAttempts(ctx, order.ID, attempt); err != nil {
		return "", err
	}
	key := chargeKey(order, attempt)
	receipt, err := s.Store.Receipt(ctx, key)
	if err != nil || receipt != "" {
		return receipt, err
	}
	if receipt, err = s.Gateway.Charge(ctx, key, order.Card, order.Amount); err != nil {
		return "", err
	}
	s.Log.InfoContext(ctx, "charged", "order", order.ID, "amount", order.Amount)
	return receipt, s.Store.AddCharge(ctx, key, order.ID, receipt)
}
