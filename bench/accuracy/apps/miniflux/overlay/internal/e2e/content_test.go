package e2e

import (
	"strings"
	"testing"

	miniflux "miniflux.app/v2/client"
)

func TestEntriesAreCleaned(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	text := `<p onclick="join()">See <a href="map">the map</a>.</p><script>join()</script>`
	post := item{1, "Seed swap", "/posts/swap?page=2&utm_source=feed", text, ""}
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/club.xml", rss("Club", post))})

	entry := user.entries(1)[0]
	equal(t, "URL", entry.URL, site.url+"/posts/swap?page=2")
	contains(t, "content", entry.Content, `href="`+site.url+`/posts/map"`)
	equal(t, "content has a script", strings.Contains(entry.Content, "join()"), false)
}

func TestRewriteRules(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{
		FeedURL:         site.kitchen(),
		RewriteRules:    `replace("potatoes"|"barley")`,
		UrlRewriteRules: `rewrite("/posts/"|"/print/")`,
	})
	entry := user.entries(2)[1]
	equal(t, "content", entry.Content, "Simmer with barley.")
	equal(t, "URL", entry.URL, site.url+"/print/soup")
}

func TestCrawler(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	site.publish("/posts/bread", page("", `<nav>Menu</nav><article><p>Knead for ten minutes.</p><img src="loaf.jpg"></article>`))
	site.publish("/posts/soup", document{movedTo: "/recipes/winter/soup"})
	site.publish("/recipes/winter/soup", page("", `<nav>Menu</nav><article><p>Wash the leeks.</p><img src="bowl.jpg"></article>`))
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), Crawler: true, ScraperRules: "article"})

	entries := user.entries(2)
	contains(t, "bread", entries[0].Content, "Knead for ten minutes.")
	contains(t, "bread", entries[0].Content, site.url+"/posts/loaf.jpg")
	contains(t, "soup", entries[1].Content, "Wash the leeks.")
	contains(t, "soup", entries[1].Content, site.url+"/recipes/winter/bowl.jpg")
}

func TestFetchOriginalContent(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	site.publish("/posts/bread", page("", `<nav>Menu</nav><main><p>Bake until the crust is dark.</p></main>`))
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), ScraperRules: "main p"})

	content, err := user.FetchEntryOriginalContent(user.entries(2)[0].ID)
	noError(t, err)
	contains(t, "original content", content, "Bake until the crust is dark.")
	equal(t, "stored content", user.entries(2)[0].Content, "Let the dough rest.")
}

func TestReadingTime(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	_, err := user.UpdateUser(user.id, &miniflux.UserModificationRequest{DefaultReadingSpeed: new(120)})
	noError(t, err)
	essay := item{8, "On weeding", "/posts/weeding", strings.Repeat("Pull them up while young. ", 140), ""}
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/garden.xml", rss("Garden", roses, essay))})

	entries := user.entries(2)
	equal(t, "minutes for the note", entries[0].ReadingTime, 1)
	equal(t, "minutes for the essay", entries[1].ReadingTime, 6)
}

func TestBlocklistAndKeeplist(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden(), BlocklistRules: "(?i)ROSES"})
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), KeeplistRules: "soup"})
	equal(t, "titles", user.titles(miniflux.Filter{}), []string{"Sowing tomatoes", "Turning compost", "Leek soup"})
}

func TestFeedFilterRules(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), BlockFilterEntryRules: "EntryContent=dough"})
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden(), KeepFilterEntryRules: "EntryAuthor=Ana"})
	equal(t, "titles", user.titles(miniflux.Filter{}), []string{"Sowing tomatoes", "Turning compost", "Leek soup"})
}

func TestUserFilterRules(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	rules := "EntryTag=flowers\nEntryURL=sponsored=1"
	_, err := user.UpdateUser(user.id, &miniflux.UserModificationRequest{BlockFilterEntryRules: &rules})
	noError(t, err)
	advert := item{9, "Our best spade", "/posts/spade?sponsored=1", "Now at half price.", ""}
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.publish("/garden.xml", rss("Garden", tomatoes, roses, compost, advert))})
	equal(t, "titles", user.titles(miniflux.Filter{}), []string{"Sowing tomatoes", "Turning compost"})
}
