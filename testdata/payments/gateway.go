package payments

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// ErrDeclined is returned for a card that the gateway refuses.
var ErrDeclined = errors.New("card declined")

// Gateway is the client of the card gateway.
type Gateway struct {
	URL string
}

// Charge takes money from a card, and returns the receipt.
func (g Gateway) Charge(ctx context.Context, key, card string, amount int64) (string, error) {
	body, err := json.Marshal(map[string]any{"key": key, "card": card, "amount": amount})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.URL+"/charges", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusPaymentRequired {
		return "", ErrDeclined
	}
	var answer struct{ Receipt string }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return "", fmt.Errorf("gateway answered %s: %w", response.Status, err)
	}
	return answer.Receipt, nil
}
