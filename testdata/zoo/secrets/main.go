// Secrets handles made-up secrets, each with "canary" in it, in the places where programs do.
package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
)

type settings struct {
	User   string
	APIKey string
	Extra  map[string]string
}

//go:noinline
func login(user, password string) error {
	return fmt.Errorf("%s cannot log in with %s", user, password)
}

//go:noinline
func configure(s *settings) {}

//go:noinline
func use(text string) {}

//go:noinline
func newToken() string { return strings.ToLower("CANARY-RESULT-7") }

func main() {
	log.Print(login("ana", "canary-argument"))
	use("canary-argument")
	configure(&settings{"ana", "canary-field", map[string]string{"db_secret": "canary-map"}})
	use(os.Getenv("SHOP_TOKEN"))
	use(os.Args[2])
	use(newToken())
	use("postgres://shop:canary-address@db/shop")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "canary-answer-1"}`)
	}))
	defer server.Close()
	request, _ := http.NewRequest(http.MethodPost, server.URL+"/?user=ana&api_key=canary-query", strings.NewReader("password=canary-form"))
	request.Header.Set("Authorization", "Bearer canary-header-1")
	request.AddCookie(&http.Cookie{Name: "id", Value: "canary-cookie-1"})
	if response, err := http.DefaultClient.Do(request); err == nil {
		response.Body.Close()
	}
	use("canary-header-1")
}
