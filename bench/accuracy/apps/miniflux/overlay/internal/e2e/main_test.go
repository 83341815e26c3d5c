// Package e2e tests the REST API through its client library, with a real database and websites that the tests serve.
package e2e

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	miniflux "miniflux.app/v2/client"
	"miniflux.app/v2/internal/api"
	"miniflux.app/v2/internal/config"
	"miniflux.app/v2/internal/database"
	"miniflux.app/v2/internal/model"
	"miniflux.app/v2/internal/storage"
	"miniflux.app/v2/internal/worker"
)

var (
	store     *storage.Storage
	serverURL string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	databaseURL := os.Getenv("TEST_DATABASE_URL")
	if databaseURL == "" {
		return errors.New("TEST_DATABASE_URL is not set")
	}
	slog.SetLogLoggerLevel(slog.LevelWarn)
	config.Opts, err = config.NewConfigParser().ParseFile("testdata/miniflux.conf")
	if err != nil {
		return fmt.Errorf("reading the configuration: %w", err)
	}
	db, err := database.NewConnectionPool(databaseURL, 2, 5, time.Hour)
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	defer db.Close()
	if err := database.Migrate(db); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	store = storage.NewStorage(db)
	server := httptest.NewServer(api.NewHandler(store, worker.NewPool(store, 0)))
	defer server.Close()
	serverURL = server.URL
	m.Run()
	return nil
}

// An account is a user of one test, with a client that holds the user's API key.
type account struct {
	*miniflux.Client
	t  *testing.T
	id int64
}

var accountCount int

func newAccount(t *testing.T) *account {
	t.Helper()
	accountCount++
	user, err := store.CreateUser(&model.UserCreationRequest{Username: fmt.Sprint("reader", accountCount)})
	noError(t, err)
	key, err := store.CreateAPIKey(user.ID, "tests")
	noError(t, err)
	return &account{Client: miniflux.NewClient(serverURL, key.Token), t: t, id: user.ID}
}

func (a *account) subscribe(request miniflux.FeedCreationRequest) int64 {
	a.t.Helper()
	feedID, err := a.CreateFeed(&request)
	noError(a.t, err)
	return feedID
}

func (a *account) newCategory(title string) int64 {
	a.t.Helper()
	category, err := a.CreateCategory(title)
	noError(a.t, err)
	return category.ID
}

func (a *account) feed(feedID int64) *miniflux.Feed {
	a.t.Helper()
	feed, err := a.Feed(feedID)
	noError(a.t, err)
	return feed
}

// list returns the entries that match a filter, by default the oldest first.
func (a *account) list(filter miniflux.Filter) miniflux.Entries {
	a.t.Helper()
	result, err := a.Entries(&filter)
	noError(a.t, err)
	return result.Entries
}

// entries returns all of the user's entries, and ends the test unless there are as many as expected.
func (a *account) entries(count int) miniflux.Entries {
	a.t.Helper()
	entries := a.list(miniflux.Filter{})
	if len(entries) != count {
		a.t.Fatalf("got %d entries, want %d", len(entries), count)
	}
	return entries
}

func (a *account) titles(filter miniflux.Filter) []string {
	a.t.Helper()
	var titles []string
	for _, entry := range a.list(filter) {
		titles = append(titles, entry.Title)
	}
	return titles
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func errorIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s: %q does not contain %q", what, got, part)
	}
}
