package e2e

import (
	"testing"
	"time"

	miniflux "miniflux.app/v2/client"
)

func TestReadAndStarEntries(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	entries := user.entries(3)
	noError(t, user.UpdateEntries([]int64{entries[0].ID, entries[2].ID}, miniflux.EntryStatusRead))
	noError(t, user.ToggleStarred(entries[2].ID))

	equal(t, "unread", user.titles(miniflux.Filter{Status: "unread"}), []string{"Pruning roses"})
	equal(t, "starred", user.titles(miniflux.Filter{Starred: miniflux.FilterOnlyStarred}), []string{"Turning compost"})
	counters, err := user.FetchCounters()
	noError(t, err)
	equal(t, "read count", counters.ReadCounters[feedID], 2)
	equal(t, "unread count", counters.UnreadCounters[feedID], 1)
}

func TestPagination(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	var titles []string
	for offset := range 3 {
		titles = append(titles, user.titles(miniflux.Filter{Direction: "desc", Limit: 1, Offset: offset})...)
	}
	equal(t, "titles", titles, []string{"Turning compost", "Pruning roses", "Sowing tomatoes"})

	result, err := user.Entries(&miniflux.Filter{Limit: 2, Offset: 10})
	noError(t, err)
	equal(t, "entries past the end", len(result.Entries), 0)
	equal(t, "total", result.Total, 3)
}

func TestSearchAndFilterEntries(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	kitchen := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	secondOfMarch := time.Date(2024, time.March, 2, 0, 0, 0, 0, time.UTC).Unix()

	equal(t, "by word", user.titles(miniflux.Filter{Search: "heap"}), []string{"Turning compost"})
	equal(t, "by tag", user.titles(miniflux.Filter{Tags: []string{"Flowers"}}), []string{"Pruning roses"})
	equal(t, "by feed", user.titles(miniflux.Filter{FeedID: kitchen}), []string{"Baking bread", "Leek soup"})
	equal(t, "by date", user.titles(miniflux.Filter{PublishedBefore: secondOfMarch}), []string{"Sowing tomatoes"})
}

func TestEditEntry(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	entryID := user.entries(2)[0].ID
	_, err := user.UpdateEntry(entryID, &miniflux.EntryModificationRequest{Title: new("Rye bread"), Content: new("<p>Add caraway.</p>")})
	noError(t, err)

	entry, err := user.Entry(entryID)
	noError(t, err)
	equal(t, "content", entry.Content, "<p>Add caraway.</p>")
	equal(t, "search", user.titles(miniflux.Filter{Search: "caraway"}), []string{"Rye bread"})
}

func TestUserPreferences(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	_, err := user.UpdateUser(user.id, &miniflux.UserModificationRequest{Timezone: new("Asia/Tokyo"), EntriesPerPage: new(25)})
	noError(t, err)

	me, err := user.Me()
	noError(t, err)
	equal(t, "time zone", me.Timezone, "Asia/Tokyo")
	equal(t, "entries per page", me.EntriesPerPage, 25)
	equal(t, "date", user.entries(2)[0].Date.Format(time.RFC3339), "2024-03-04T18:30:00+09:00")
}

func TestUsersAreSeparate(t *testing.T) {
	first, second, site := newAccount(t), newAccount(t), newWebsite(t)
	feedID := first.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	second.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	noError(t, first.MarkAllAsRead(first.id))

	equal(t, "unread of the first", len(first.list(miniflux.Filter{Status: "unread"})), 0)
	equal(t, "unread of the second", len(second.list(miniflux.Filter{Status: "unread"})), 2)
	_, err := second.Feed(feedID)
	errorIs(t, err, miniflux.ErrNotFound)
	_, err = second.Users()
	errorIs(t, err, miniflux.ErrForbidden)
}
