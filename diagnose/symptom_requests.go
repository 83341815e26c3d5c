package diagnose

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// ticketRequests holds the routes and the statuses that a symptom names. A scenario fits only if one of its requests has one of the
// routes and one of the statuses.
type ticketRequests struct {
	routes   []ticketRoute
	statuses []int64
	// mayMean500 says that the symptom names no status, and speaks of an error as a server's error page does.
	mayMean500 bool
}

// A ticketRoute is a path that a symptom names, with or without a method.
type ticketRoute struct {
	written, method string
	segments        []string
}

// A recordedRequest is an HTTP request that a scenario received or sent.
type recordedRequest struct {
	method   string
	segments []string
	// status is zero if it is unknown, or if the request's caller was told of another failure.
	status     int64
	isIncoming bool
}

var (
	routePattern = regexp.MustCompile(
		`(?:\b(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+(?:to\s+|on\s+)?|^|[\s"'(\x60])(?:https?://[^/\s]+)?(/[\pL\pN{<:*_][^\s?#"'),;\x60]*)`)
	placeholder = regexp.MustCompile(`^([{<:*]|(ID|N)$)`)

	serverError  = regexp.MustCompile(`(?i)\b(internal|server) error`)
	statusNumber = regexp.MustCompile(`\b[1-5]\d\d`)
	// A number is a status if a word beside it says so, or if it stands alone after a word that often leads to a status.
	statusBefore = regexp.MustCompile(`(?i)\b(http|status|status code|response code)[\s:=]*$`)
	statusAfter  = regexp.MustCompile(`(?i)^ (error|response|status)`)
	answerBefore = regexp.MustCompile(
		`(?i)(^|\b(an?|error|(return|answer|respond|fail|throw|give|get)(s|ed|ing|ting)?( with)?|got|gave)\s+|(->|/\S+)\s+)$`)
	aloneAfter = regexp.MustCompile(
		`(?i)^s?(\s*$|[.,;:!?)](\s|$)|\s+(\(|-|` +
			`(on|for|from|when|whenever|if|instead|rather|but|and|at|after|with|to|in|now|since|every|back)\b))`)
	// wishBefore matches the start of a clause that says what should have happened.
	wishBefore = regexp.MustCompile(
		`(?i)\b(instead of|rather than|should|expect\w*|want\w*|supposed to|used to|not|no longer)(\s+\w+){0,3}\s+$`)
	turnBefore = regexp.MustCompile(`(?i)\b(but|got|yet)\b(\s+\w+){0,2}\s+$`)
)

func pathSegments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// parseTicketRequests extracts the HTTP routes and statuses that a user's symptom names.
func parseTicketRequests(symptom string) *ticketRequests {
	t := &ticketRequests{statuses: statusesIn(symptom)}
	if len(t.statuses) == 0 && serverError.MatchString(symptom) {
		t.statuses, t.mayMean500 = []int64{http.StatusInternalServerError}, true
	}
	for _, match := range routePattern.FindAllStringSubmatch(symptom, -1) {
		method, path := match[1], strings.TrimRight(match[2], ".:!")
		if segments := pathSegments(path); len(segments) > 0 {
			t.routes = append(t.routes, ticketRoute{strings.TrimSpace(method + " " + path), method, segments})
		}
	}
	return t
}

// statusesIn returns the statuses that a symptom says were seen. If some stand for failures, the others are left out, as they describe
// what worked.
func statusesIn(symptom string) (statuses []int64) {
	add := func(status int, before string) {
		if isWish := wishBefore.MatchString(before) && !turnBefore.MatchString(before); !isWish && !slices.Contains(statuses, int64(status)) {
			statuses = append(statuses, int64(status))
		}
	}
	for _, at := range statusNumber.FindAllStringIndex(symptom, -1) {
		before, after := symptom[:at[0]], symptom[at[1]:]
		status, _ := strconv.Atoi(symptom[at[0]:at[1]])
		phrase := strings.ToLower(http.StatusText(status))
		isNamed := statusBefore.MatchString(before) || statusAfter.MatchString(after) ||
			strings.HasPrefix(strings.ToLower(strings.TrimLeft(after, " (")), phrase)
		// "It returns 200" may as well be about an amount.
		isLikely := status >= http.StatusBadRequest && answerBefore.MatchString(before) && aloneAfter.MatchString(after)
		if phrase != "" && (isNamed || isLikely) {
			add(status, before)
		}
	}
	for status := http.StatusBadRequest; status <= http.StatusNetworkAuthenticationRequired; status++ {
		// A short phrase in lower case, such as "not found", is ordinary prose.
		text, phrase := symptom, http.StatusText(status)
		if strings.Count(phrase, " ") > 1 {
			text, phrase = strings.ToLower(text), strings.ToLower(phrase)
		}
		if before, _, found := strings.Cut(text, phrase); found && strings.Contains(phrase, " ") {
			add(status, strings.TrimRight(before, "0123456789 ")+" ")
		}
	}
	if len(statuses) > 0 && slices.Max(statuses) >= http.StatusBadRequest {
		return slices.DeleteFunc(statuses, func(status int64) bool { return status < http.StatusBadRequest })
	}
	return statuses
}

// appendRequest adds a span to a scenario's requests, if it is one and the symptom names any route or status. The status is left
// out if a request around the span failed with another status that the symptom does not name.
func (t *ticketRequests) appendRequest(requests []recordedRequest, n trace.Node) []recordedRequest {
	if len(t.routes)+len(t.statuses) == 0 || !httpeffect.Is(n) {
		return requests
	}
	r := httpeffect.RequestOf(n)
	for up := range n.Ancestors() {
		if status := kinds.Status(up); status >= http.StatusBadRequest && status != r.Status && !slices.Contains(t.statuses, status) {
			r.Status = 0
		}
	}
	return append(requests, recordedRequest{r.Method, pathSegments(r.URL().Path), r.Status, kinds.IsIncoming(n)})
}

// dropUnrelated removes the routes and statuses that should not be required of this recording: all if it has no requests, and otherwise a
// status that was only hinted at and that no request has, and each path without a method whose first segment is in no request's path, since
// that may be a file's path.
func (t *ticketRequests) dropUnrelated(all []*scenarioMatch) {
	if !anyRequest(all, func(recordedRequest) bool { return true }) {
		t.routes, t.statuses = nil, nil
	}
	if t.mayMean500 && !anyRequest(all, func(r recordedRequest) bool { return r.status == http.StatusInternalServerError }) {
		t.statuses = nil
	}
	t.routes = slices.DeleteFunc(t.routes, func(route ticketRoute) bool {
		return route.method == "" && !anyRequest(all, func(r recordedRequest) bool { return slices.Contains(r.segments, route.segments[0]) })
	})
}

// anyRequest reports whether any scenario has a request that matches.
func anyRequest(all []*scenarioMatch, matches func(recordedRequest) bool) bool {
	return slices.ContainsFunc(all, func(m *scenarioMatch) bool { return slices.ContainsFunc(m.requests, matches) })
}

// closenessTo returns how well a request matches the route. It is exact for a served request whose path ends with the route, as a symptom
// may leave out a prefix such as /api. It is loose for a request that was only sent, and for a path that goes on after a route without a
// method.
func (route ticketRoute) closenessTo(r recordedRequest) (best closeness) {
	if route.method != "" && route.method != r.method {
		return lacking
	}
	same := func(named, segment string) bool {
		return strings.EqualFold(named, segment) || placeholder.MatchString(named)
	}
	for end := len(route.segments); end <= len(r.segments); end++ {
		switch isLast := end == len(r.segments); {
		case !slices.EqualFunc(route.segments, r.segments[end-len(route.segments):end], same):
		case isLast && r.isIncoming:
			return exact
		case isLast || route.method == "":
			best = loose
		}
	}
	return best
}

func statusName(status int64) string { return "status " + strconv.FormatInt(status, 10) }

// admit reports whether a scenario has a request that the symptom describes, and notes in the match how closely.
func (t *ticketRequests) admit(m *scenarioMatch) bool {
	if len(t.routes)+len(t.statuses) == 0 {
		return true
	}
	var best closeness
	var names []string
	for _, r := range m.requests {
		var status []string
		if slices.Contains(t.statuses, r.status) {
			status = []string{statusName(r.status)}
		} else if len(t.statuses) > 0 {
			continue
		}
		if len(t.routes) == 0 && best < exact {
			best, names = loose, status
			if r.isIncoming {
				best = exact
			}
		}
		for _, route := range t.routes {
			if c := route.closenessTo(r); c > best {
				best, names = c, append([]string{route.written}, status...)
			}
		}
	}
	m.closeness, m.required = m.closeness+best, append(m.required, names...)
	return best != lacking
}

// required names the routes and the statuses, and those among them that no request has.
func (t *ticketRequests) required(all []*scenarioMatch) (named, missing []string) {
	add := func(name string, matches func(recordedRequest) bool) {
		named = append(named, name)
		if !anyRequest(all, matches) {
			missing = append(missing, name)
		}
	}
	for _, route := range t.routes {
		add(route.written, func(r recordedRequest) bool { return route.closenessTo(r) != lacking })
	}
	for _, status := range t.statuses {
		add(statusName(status), func(r recordedRequest) bool { return r.status == status })
	}
	return named, missing
}
