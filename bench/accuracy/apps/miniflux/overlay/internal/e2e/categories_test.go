package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"

	miniflux "miniflux.app/v2/client"
)

func TestCategoryLifecycle(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	categoryID := user.newCategory("Food")
	_, err := user.CreateCategory("food")
	errorIs(t, err, miniflux.ErrBadRequest)

	feedID := user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), CategoryID: categoryID})
	_, err = user.UpdateCategory(categoryID, "Cooking")
	noError(t, err)
	equal(t, "category", user.feed(feedID).Category.Title, "Cooking")

	noError(t, user.MarkCategoryAsRead(categoryID))
	equal(t, "read", user.titles(miniflux.Filter{Status: "read"}), []string{"Baking bread", "Leek soup"})

	noError(t, user.DeleteCategory(categoryID))
	_, err = user.Feed(feedID)
	errorIs(t, err, miniflux.ErrNotFound)
}

func TestCategoryCounters(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	food, outdoors := user.newCategory("Food"), user.newCategory("Outdoors")
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), CategoryID: food})
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden(), CategoryID: outdoors})
	noError(t, user.MarkCategoryAsRead(food))

	categories, err := user.CategoriesWithCounters()
	noError(t, err)
	feeds, unread := map[string]int{}, map[string]int{}
	for _, category := range categories {
		feeds[category.Title], unread[category.Title] = *category.FeedCount, *category.TotalUnread
	}
	equal(t, "feeds", feeds, map[string]int{"All": 0, "Food": 1, "Outdoors": 1})
	equal(t, "unread", unread, map[string]int{"All": 0, "Food": 0, "Outdoors": 3})
}

func TestHiddenCategory(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	hidden, err := user.CreateCategoryWithOptions(&miniflux.CategoryCreationRequest{Title: "Later", HideGlobally: true})
	noError(t, err)
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden(), CategoryID: hidden.ID})
	user.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen()})

	equal(t, "visible", user.titles(miniflux.Filter{GloballyVisible: true}), []string{"Baking bread", "Leek soup"})
	equal(t, "entries in the category", len(user.list(miniflux.Filter{CategoryID: hidden.ID})), 3)
}

// categoryTitles returns the title of each feed's category, by the feed's title.
func (a *account) categoryTitles() map[string]string {
	a.t.Helper()
	feeds, err := a.Feeds()
	noError(a.t, err)
	titles := map[string]string{}
	for _, feed := range feeds {
		titles[feed.Title] = feed.Category.Title
	}
	return titles
}

func TestImportOPML(t *testing.T) {
	user, site := newAccount(t), newWebsite(t)
	user.newCategory("Outdoors")
	opml := fmt.Sprintf(`<opml version="2.0"><body><outline text="Outdoors"><outline text="Garden" xmlUrl=%q/></outline>
		<outline text="Kitchen" xmlUrl=%q/></body></opml>`, site.garden(), site.kitchen())
	for range 2 {
		noError(t, user.Import(io.NopCloser(strings.NewReader(opml))))
	}
	equal(t, "categories", user.categoryTitles(), map[string]string{"Garden": "Outdoors", "Kitchen": "All"})
}

func TestMoveSubscriptionsToAnotherAccount(t *testing.T) {
	old, fresh, site := newAccount(t), newAccount(t), newWebsite(t)
	old.subscribe(miniflux.FeedCreationRequest{FeedURL: site.garden()})
	old.subscribe(miniflux.FeedCreationRequest{FeedURL: site.kitchen(), CategoryID: old.newCategory("Food")})
	opml, err := old.Export()
	noError(t, err)
	contains(t, "export", string(opml), site.url+"/kitchen.xml")

	noError(t, fresh.Import(io.NopCloser(strings.NewReader(string(opml)))))
	equal(t, "categories", fresh.categoryTitles(), map[string]string{"Garden": "All", "Kitchen": "Food"})
}
