package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

func (p place) replace(file, old, new string) {
	p.t.Helper()
	path := filepath.Join(p.folder, file)
	text, err := os.ReadFile(path)
	require.NoError(p.t, err)
	require.Equal(p.t, 1, strings.Count(string(text), old))
	require.NoError(p.t, os.WriteFile(path, []byte(strings.Replace(string(text), old, new, 1)), 0o644))
}

func serviceIn(t *testing.T, language string) place {
	p := scratch(t)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/services/"+language+"/app")))
	return p
}

// checkMended puts a slip into a line, and expects an experiment that takes it out again.
func (p place) checkMended(file, right, slip, function string, args ...string) *recorded {
	p.t.Helper()
	p.replace(file, right, slip)
	r := p.confirm(args...)
	assert.Contains(p.t, r.passingMutations(), function+": "+right)
	assert.Equal(p.t, function, r.diagnoses()[r.experimentResult().Subject.Name].Suspects[0].Function)
	return r
}

func TestExperimentsOnTheHotel(t *testing.T) {
	serviceIn(t, "python").python().checkMended("hotel/pricing.py",
		"if (arrival - today).days >= FREE_CANCELLATION_DAYS:", "if (arrival - today).days < FREE_CANCELLATION_DAYS:", "hotel.pricing.refund_due", "--", "pytest")
}

func TestExperimentsOnTheWarehouse(t *testing.T) {
	serviceIn(t, "go").checkMended("stock/orders.go",
		"if line.Quantity < 1 {", "if line.Quantity <= 1 {", "example.com/warehouse/stock.validate", "--", "go", "test", "./...")
}

func TestExperimentsOnTheExpensesKeepSpringStarted(t *testing.T) {
	testenv.Slow(t, "it starts Spring Boot several times")
	var starts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { starts.Add(1) }))
	defer server.Close()
	p := serviceIn(t, "java").java(17)
	// The class also closes its bank after its tests, as many do.
	const bank = "BANK = new FakeBank();"
	p.replace("src/test/java/expenses/ExpensesTest.java", bank, fmt.Sprintf("%s static { new TestRestTemplate().getForObject(%q, String.class); }", bank, server.URL))
	r := p.checkMended("src/main/java/expenses/ClaimService.java", "if (claim.status() == Claim.Status.PAID) {", "if (claim.status() != Claim.Status.PAID) {",
		"expenses.ClaimService.pay", append([]string{"--isolation", "files", "--"}, maven("-q", "test")...)...)
	tried := 0
	for _, n := range r.experimentResult().Tried {
		tried += n
	}
	t.Logf("%d changes, %d starts", tried, starts.Load())
	assert.Less(t, int(starts.Load()), tried)
}
