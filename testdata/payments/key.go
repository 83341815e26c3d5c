package payments

import (
	"fmt"
	"strconv"
)

// chargeKey names a charge, for the ledger and for the gateway.
func chargeKey(order Order, attempt int) string {
	if attempt > 1 {
		return fmt.Sprintf("%d-%d", order.ID, attempt)
	}
	return strconv.FormatInt(order.ID, 10)
}
