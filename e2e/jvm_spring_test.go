package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

func under(s span) string { return s.Attributes["under"] }

// checkBooking checks the tree of the one booking that the cinema sends itself.
func checkBooking(r *recorded) {
	t := r.t
	require.Contains(t, r.stdout, "booked 25.00")
	r.hidden()
	request := r.one("POST /screenings/1/bookings")
	assert.Equal(t, `201 {id: 5, customer: "Ada", seats: 2, total: 25.00, reference: "paid-25.00"}`, request.Result)
	book := r.one("BookingService.book")
	assert.Equal(t, request.ID, r.parent(r.parent(book)).ID)
	assert.Equal(t, "cinema.app.BookingController.book", r.parent(book).Name)
	assert.Equal(t, `"@Transactional"`, under(book))

	price := r.beneath(r.one("PriceRepository.findById"), "sql")
	require.Len(t, price, 1)
	assert.Equal(t, []string{`"evening"`, `[{AMOUNT: 12.50}]`}, []string{price[0].Args["1"], price[0].Result})
	verbs := column(r.beneath(request, "sql"), func(s span) string { return strings.Fields(s.Name)[0] })
	assert.Equal(t, []string{"BEGIN", "select", "select", "select", "insert", "COMMIT"}, verbs)

	charge := r.one("GatewayController.charge")
	assert.Equal(t, "http_out", r.parent(r.parent(charge)).Kind)
	assert.Equal(t, book.ID, r.ancestor(charge, "BookingService").ID)
	assert.Equal(t, `"@Retryable"`, under(r.one("PaymentClient.charge")))
	assert.Equal(t, book.Parent, r.one("Confirmations.confirm").Parent, "@Async")
	for _, f := range r.Functions() {
		assert.Regexp(t, `^cinema\.(app|core)\.\w+\.[\w<>$]+$`, f.Name, "no proxy and no library")
	}
}

func TestJVMAServiceInOneTree(t *testing.T) {
	t.Parallel()
	r := cinema(t).record("--", "java", "-jar", "app/target/app.jar", "--cinema.once=true")
	checkBooking(r)
	assert.Equal(t, "core/src/main/java/cinema/core/BookingService.java", r.one("BookingService.book").File)
	assert.Regexp(t, `(?s)serve POST /screenings/1/bookings.*BookingController\.book.*@Transactional BookingService\.book.*AMOUNT: 12.50.*/gateway/charges.*COMMIT`,
		r.must(rootline, "tree", r.path, "--scenario", "POST /screenings/1/bookings"))
}

func TestJVMAFatJarAwayFromItsSource(t *testing.T) {
	testenv.Slow(t, "it builds and starts Spring Boot")
	t.Parallel()
	jar, err := os.ReadFile(filepath.Join(cinema(t).folder, "app/target/app.jar"))
	require.NoError(t, err)
	checkBooking(scratch(t, "app.jar", string(jar)).java(17).record("--", "java", "-jar", "app.jar", "--cinema.once=true"))
}

func TestJVMSpringBootRun(t *testing.T) {
	testenv.Slow(t, "it builds and starts Spring Boot")
	r := cinema(t).record(append([]string{"--"}, maven("spring-boot:run", "-Dspring-boot.run.arguments=--cinema.once=true")...)...)
	checkBooking(r)
	assert.Len(t, r.Processes, 1)
}

func TestJVMSpringBootTests(t *testing.T) {
	r := cinema(t).record(append([]string{"--"}, maven("test")...)...)
	require.Zero(t, r.code, r.stdout)
	r.hidden()
	assert.Len(t, withOutcome(r, trace.Passed), 8)
	assert.Empty(t, r.outcomes(trace.Request), "each request belongs to its test")
	named := func(test, name string) []span {
		return slices.DeleteFunc(r.named(name), func(s span) bool { return !strings.HasSuffix(s.Scenario, "."+test) })
	}
	assert.Equal(t, []string{`"@Cacheable"`, `"@Cacheable (hit)"`}, column(named("secondBookingHitsTheCache", "PriceList.priceOf"), under))
	assert.Equal(t, []string{"503", `200 {reference: "paid-12.50"}`}, column(named("flakyCardIsRetried", "POST /gateway/charges"), resultOf))
	assert.Equal(t, []string{`"@Retryable"`, `"@Retryable"`}, column(named("flakyCardIsRetried", "PaymentClient.charge"), under))
	assert.Len(t, named("soldOutRollsBack", "ROLLBACK"), 1)
	assert.Equal(t, []string{""}, column(named("soldOutRollsBack", "BookingService.screening"), under), "no proxy sees a class call itself")
	assert.Equal(t, []string{`200 "47"`}, column(named("answersLater", "GET /screenings/4/seats-later"), resultOf))
	assert.Equal(t, "http_in", r.ancestor(named("answersLater", "BookingService.seatsLeft")[0], "GET /").Kind)
	assert.Len(t, named("books", "POST /screenings/1/bookings"), 1, "through MockMvc")
	assert.Len(t, r.ofKind("sql", "LazyAssociationTest.staysUninitialised"), 3, "one query in its transaction, and no lazy load")
}
