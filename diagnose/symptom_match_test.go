package diagnose_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// orderTraffic records requests to a shop. Order 4 has the number 5 in it, and the request that fails with 500 has the number 400.
func orderTraffic(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 0)
	serve := func(name string, status int64, function string, args ...any) {
		var fields []trace.Field
		for i := 0; i < len(args); i += 2 {
			fields = append(fields, trace.Field{Name: fmt.Sprint(args[i]), Value: trace.Text(fmt.Sprint(args[i+1]))})
		}
		request := run.Effect(run.Process.Root(), trace.HTTPIn, name)
		call := request.Call(event.Call{
			Begin: event.Begin{Time: run.Now()}, Func: run.Func(function), Args: func() []trace.Field { return fields },
		})
		run.Return(call, nothing)
		run.Return(request, trace.Int(status))
	}
	serve("GET /api/orders/5", 200, "shop.show", "id", 5, "reference", "WEB-1042")
	serve("GET /api/orders/4", 200, "shop.total", "id", 4, "quantity", 5, "items", 9, "reference", "WEB-1041")
	serve("POST /api/refunds", 201, "shop.refund", "order_id", 3, "reason", "broken")
	serve("POST /api/orders", 400, "shop.place", "sku", "mug")
	serve("POST /api/coupons", 500, "shop.redeem", "cents", 400, "note", "checkout")
	return run.Finish(0)
}

func TestASymptomPicksOnlyScenariosWithItsIDsRoutesAndStatuses(t *testing.T) {
	recording := orderTraffic(t)
	for symptom, want := range map[string]string{
		"The total of order 5 is wrong":                    "GET /api/orders/5",
		"The total of order #5 is wrong":                   "GET /api/orders/5",
		"wrong total for order_id=3":                       "POST /api/refunds",
		"The total of WEB-1042 is wrong":                   "GET /api/orders/5",
		"GET /orders/5 has the wrong total":                "GET /api/orders/5",
		"https://shop.example/api/orders/5: wrong total":   "GET /api/orders/5",
		"The total at GET /orders/{id} is off by quantity": "GET /api/orders/4",
		"Checkout gives a 400":                             "POST /api/orders",
		"Checkout says Bad Request":                        "POST /api/orders",
		"Checkout returns 400 instead of a 500":            "POST /api/orders",
		"A mug should give a 400, but I got a 500":         "POST /api/coupons",
		"A mug gives an internal server error":             "POST /api/coupons",
		"The page for a mug shows an internal error":       "POST /api/coupons",
		"I got 400 cents off at checkout":                  "POST /api/coupons",
		"I tried to order 7 mugs":                          "POST /api/orders",
		"The refund in /var/log/shop.log is broken":        "POST /api/refunds",
	} {
		fits, err := diagnose.New(recording).Fitting(symptom)
		require.NoError(t, err)
		if assert.NotEmpty(t, fits.Best, symptom) {
			assert.Equal(t, want, fits.Best[0].Scenario.Name, symptom)
		}
	}
}

func TestASymptomThatFitsNothingSaysWhatIsMissing(t *testing.T) {
	recording := orderTraffic(t)
	for symptom, want := range map[string]struct{ required, missing []string }{
		"The total of order 9 is wrong":        {[]string{"order 9"}, []string{"order 9"}},
		"The total of WEB-1043 is wrong":       {[]string{"WEB-1043"}, []string{"WEB-1043"}},
		"Checkout gives a 404":                 {[]string{"status 404"}, []string{"status 404"}},
		"DELETE /orders/5 does nothing":        {[]string{"DELETE /orders/5"}, []string{"DELETE /orders/5"}},
		"POST /coupons returns 400.":           {[]string{"POST /coupons", "status 400"}, nil},
		"The shop is odd":                      {},
		"My printer makes broken noises today": {},
	} {
		fits, err := diagnose.New(recording).Fitting(symptom)
		require.NoError(t, err)
		assert.Empty(t, fits.Best, symptom)
		assert.Equal(t, want.required, fits.Required, symptom)
		assert.Equal(t, want.missing, fits.Missing, symptom)
	}
}

func TestASymptomsTermsAreListedByWhetherTheyMatched(t *testing.T) {
	fits, err := diagnose.New(orderTraffic(t)).Fitting("The refund of 19.90 for order 3 went to Zanzibar")
	require.NoError(t, err)
	require.Len(t, fits.Best, 1)
	assert.Equal(t, []string{"order 3", "refund"}, fits.Best[0].Terms)
	assert.Equal(t, []string{"19.90", "went", "Zanzibar"}, fits.Unmatched)
}

func TestAWordInATestsNameOrEffectsCountsForMoreThanOneAmongItsCalls(t *testing.T) {
	run := scripted.Start(t, 0)
	for name, loaded := range map[string]string{"TestSearch": "plugins", "TestFirst": "printer search", "TestLogin": "search"} {
		run.Test(name, func(test event.Span) string {
			run.Return(run.Call(test, "load", loaded, "search"), nothing)
			return ""
		})
	}
	fits, err := diagnose.New(run.Finish(0)).Fitting("search for a printer")
	require.NoError(t, err)
	require.NotEmpty(t, fits.Best)
	assert.Equal(t, "TestSearch", fits.Best[0].Scenario.Name)
}
