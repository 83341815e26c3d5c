package payments

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite"
)

// gateway charges every card but one.
type gateway struct{ receipts atomic.Int64 }

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var charge struct{ Card string }
	if json.NewDecoder(r.Body).Decode(&charge) != nil || charge.Card == "expired" {
		w.WriteHeader(http.StatusPaymentRequired)
		return
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"receipt": "rcpt-%d"}`, 7000+g.receipts.Add(1))
}

// start runs the service with order 42 placed, and returns its address and its store.
func start(t *testing.T, card string) (string, *Store) {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "shop.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	store, err := NewStore(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	cards := httptest.NewServer(new(gateway))
	t.Cleanup(cards.Close)
	service := &Service{store, Gateway{cards.URL}, slog.New(slog.NewTextHandler(io.Discard, nil))}
	shop := httptest.NewServer(service.Handler())
	t.Cleanup(shop.Close)
	post(t, shop.URL+"/orders", fmt.Sprintf(`{"id": 42, "card": %q, "amount": 1999}`, card), http.StatusCreated)
	return shop.URL, store
}

func post(t *testing.T, url, body string, want int) {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != want {
		t.Fatalf("got status %d, want %d", response.StatusCode, want)
	}
}

func expectCharges(t *testing.T, store *Store, want int) {
	t.Helper()
	got, err := store.CountCharges(t.Context(), 42)
	if err != nil {
		t.Fatal(err)
	}
	if got != want {
		t.Errorf("got %d charges, want %d", got, want)
	}
}

func TestPay(t *testing.T) {
	shop, store := start(t, "visa")
	post(t, shop+"/orders/42/pay", "", http.StatusOK)
	expectCharges(t, store, 1)
}

func TestPayTwice(t *testing.T) {
	shop, store := start(t, "visa")
	post(t, shop+"/orders/42/pay", "", http.StatusOK)
	post(t, shop+"/orders/42/pay", "", http.StatusOK)
	expectCharges(t, store, 1)
}

func TestDeclinedCard(t *testing.T) {
	shop, store := start(t, "expired")
	post(t, shop+"/orders/42/pay", "", http.StatusPaymentRequired)
	expectCharges(t, store, 0)
}

func TestUnknownOrder(t *testing.T) {
	shop, _ := start(t, "visa")
	post(t, shop+"/orders/7/pay", "", http.StatusNotFound)
	post(t, shop+"/orders/7/retry", "", http.StatusNotFound)
}

func TestOrderWithoutAmount(t *testing.T) {
	shop, _ := start(t, "visa")
	post(t, shop+"/orders", `{"id": 43, "card": "visa"}`, http.StatusBadRequest)
}

func TestRetryOfALostRequest(t *testing.T) {
	shop, store := start(t, "visa")
	post(t, shop+"/orders/42/retry", "", http.StatusOK)
	expectCharges(t, store, 1)
}

func TestRetryChargesOnce(t *testing.T) {
	shop, store := start(t, "visa")
	post(t, shop+"/orders/42/pay", "", http.StatusOK)
	post(t, shop+"/orders/42/retry", "", http.StatusOK)
	expectCharges(t, store, 1)
}
