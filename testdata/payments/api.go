package payments

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
)

// Handler returns the service's HTTP interface.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders", s.placeOrder)
	mux.Handle("POST /orders/{id}/pay", payment(s.Pay))
	mux.Handle("POST /orders/{id}/retry", payment(s.Retry))
	return mux
}

func (s *Service) placeOrder(w http.ResponseWriter, r *http.Request) {
	var order Order
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil || order.Amount <= 0 {
		http.Error(w, "an order needs an amount", http.StatusBadRequest)
		return
	}
	if err := s.Store.AddOrder(r.Context(), order); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

// A payment is a way to pay the order that a request names.
type payment func(context.Context, int64) (string, error)

func (pay payment) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	receipt, err := pay(r.Context(), id)
	switch {
	case errors.Is(err, ErrNoOrder):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, ErrDeclined):
		http.Error(w, err.Error(), http.StatusPaymentRequired)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		_ = json.NewEncoder(w).Encode(map[string]string{"receipt": receipt})
	}
}
