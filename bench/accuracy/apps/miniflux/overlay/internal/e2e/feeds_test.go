package e2e

import (
	"testing"
	"time"

	miniflux "miniflux.app/v2/client"
)

func TestSubscribeToRSSFeed(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedURL := site.garden()
	feed := user.feed(user.subscribe(miniflux.FeedCreationRequest{FeedURL: feedURL}))
	equal(t, "title", feed.Title, "Garden")
	equal(t, "site URL", feed.SiteURL, site.url+"/")
	equal(t, "category", feed.Category.Title, "All")

	entry, err := user.Entry(user.entries(3)[0].ID)
	noError(t, err)
	equal(t, "entry title", entry.Title, "Sowing tomatoes")
	equal(t, "entry URL", entry.URL, site.url+"/posts/tomatoes")
	equal(t, "author", entry.Author, "Ana")
	equal(t, "status", entry.Status, miniflux.EntryStatusUnread)

	_, err = user.CreateFeed(&miniflux.FeedCreationRequest{FeedURL: feedURL})
	errorIs(t, err, miniflux.ErrBadRequest)
}

func TestDiscoverAndSubscribeToAtomFeed(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	home := site.publish("/", page(`<link rel="alternate" type="application/atom+xml" title="Birds" href="/birds.atom">`, "Welcome"))
	site.publish("/birds.atom", document{contentType: "application/atom+xml", body: `<feed xmlns="http://www.w3.org/2005/Atom">
		<title>Birds</title><link href="/"/><author><name>Dara</name></author>
		<entry><id>urn:swifts</id><title>Swifts are back</title><link href="/swifts"/><updated>2024-05-02T08:00:00Z</updated>
		<summary>Six over the church.</summary><category term="migration"/></entry></feed>`})

	found, err := user.Discover(home)
	noError(t, err)
	if len(found) != 1 {
		t.Fatalf("got %d subscriptions, want 1", len(found))
	}
	equal(t, "type", found[0].Type, "atom")

	user.subscribe(miniflux.FeedCreationRequest{FeedURL: found[0].URL})
	entry := user.entries(1)[0]
	equal(t, "title", entry.Title, "Swifts are back")
	equal(t, "author", entry.Author, "Dara")
	equal(t, "tags", entry.Tags, []string{"migration"})
	equal(t, "date", entry.Date.Format(time.RFC3339), "2024-05-02T08:00:00Z")
}

func TestUpdateFeed(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	hobbies := user.newCategory("Hobbies")
	_, err := user.UpdateFeed(feedID, &miniflux.FeedModificationRequest{Title: new("Allotment"), CategoryID: &hobbies})
	noError(t, err)
	noError(t, user.ForceRefreshFeed(feedID))

	feed := user.feed(feedID)
	equal(t, "title", feed.Title, "Allotment")
	equal(t, "category", feed.Category.Title, "Hobbies")

	_, err = user.UpdateFeed(feedID, &miniflux.FeedModificationRequest{BlocklistRules: new("(")})
	errorIs(t, err, miniflux.ErrBadRequest)
}

func TestUnsubscribe(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	garden := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	entryID := user.entries(5)[0].ID
	noError(t, user.DeleteFeed(garden))

	equal(t, "titles", user.titles(miniflux.Filter{}), []string{"Baking bread", "Leek soup"})
	_, err := user.Feed(garden)
	errorIs(t, err, miniflux.ErrNotFound)
	_, err = user.Entry(entryID)
	errorIs(t, err, miniflux.ErrNotFound)
}

func TestRefreshFeed(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/garden.xml", rss("Garden", tomatoes, roses))})
	noError(t, user.UpdateEntries([]int64{user.entries(2)[0].ID}, miniflux.EntryStatusRead))

	revised := tomatoes
	revised.title = "Sowing tomatoes early"
	site.publish("/garden.xml", rss("Garden", revised, roses, compost))
	noError(t, user.RefreshFeed(feedID))

	equal(t, "read", user.titles(miniflux.Filter{Status: "read"}), []string{"Sowing tomatoes early"})
	equal(t, "unread", user.titles(miniflux.Filter{Status: "unread"}), []string{"Pruning roses", "Turning compost"})
}

func TestConditionalRequests(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/garden.xml", rss("Garden", tomatoes))})
	noError(t, user.RefreshFeed(feedID))
	equal(t, "downloads", site.downloadCount("/garden.xml"), 1)

	site.publish("/garden.xml", rss("Garden", tomatoes, roses))
	noError(t, user.RefreshFeed(feedID))
	noError(t, user.RefreshFeed(feedID))
	equal(t, "titles", user.titles(miniflux.Filter{}), []string{"Sowing tomatoes", "Pruning roses"})
	equal(t, "downloads", site.downloadCount("/garden.xml"), 2)
}

func TestPollingSchedule(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	interval := func(feedID int64) time.Duration {
		noError(t, user.ForceRefreshFeed(feedID))
		feed := user.feed(feedID)
		return feed.NextCheckAt.Sub(feed.CheckedAt).Round(time.Hour)
	}
	busy := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/busy.xml", rssWithTTL("Busy", 5, bread))})
	quiet := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/quiet.xml", rssWithTTL("Quiet", 360, roses))})
	equal(t, "interval of the busy feed", interval(busy), time.Hour)
	equal(t, "interval of the quiet feed", interval(quiet), 6*time.Hour)
}

func TestUnavailableFeed(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})
	site.withdraw("/kitchen.xml")
	for range 2 {
		if user.RefreshFeed(feedID) == nil {
			t.Fatal("refreshing a missing feed succeeded")
		}
	}
	feed := user.feed(feedID)
	equal(t, "error count", feed.ParsingErrorCount, 2)
	contains(t, "error message", feed.ParsingErrorMsg, "not found")

	site.kitchen()
	noError(t, user.RefreshFeed(feedID))
	feed = user.feed(feedID)
	equal(t, "error count", feed.ParsingErrorCount, 0)
	equal(t, "error message", feed.ParsingErrorMsg, "")
}

var episode = item{6, "Bees in spring", "/episodes/bees", "A visit to the hives.",
	`<itunes:duration>1:02:30</itunes:duration><enclosure url="/audio/bees.mp3" type="audio/mpeg" length="48000"/>`}

func TestSubscribeToPodcast(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	filmed := item{7, "Building a pond", "/episodes/pond", "With a film.",
		`<enclosure url="/audio/pond.mp3" type="audio/mpeg" length="31000"/><enclosure url="/video/pond.mp4" type="video/mp4" length="92000"/>`}
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/radio.xml", rss("Radio", episode, filmed))})

	entries := user.entries(2)
	equal(t, "duration", entries[0].ReadingTime, 62)
	var media []string
	for _, entry := range entries {
		for _, enclosure := range entry.Enclosures {
			media = append(media, enclosure.URL)
		}
	}
	equal(t, "media", media, []string{site.url + "/audio/bees.mp3", site.url + "/audio/pond.mp3", site.url + "/video/pond.mp4"})
}

func TestPlaybackPosition(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/radio.xml", rss("Radio", episode))})
	enclosures := user.entries(1)[0].Enclosures
	if len(enclosures) != 1 {
		t.Fatalf("got %d enclosures, want 1", len(enclosures))
	}
	noError(t, user.UpdateEnclosure(enclosures[0].ID, &miniflux.EnclosureUpdateRequest{MediaProgression: 754}))

	site.publish("/radio.xml", rss("Radio", episode, soup))
	noError(t, user.RefreshFeed(feedID))
	enclosure, err := user.Enclosure(enclosures[0].ID)
	noError(t, err)
	equal(t, "position", enclosure.MediaProgression, 754)
	equal(t, "type", enclosure.MimeType, "audio/mpeg")
}
