package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rootline/rootline/trace"
)

const (
	// attempts is how often a batch is offered to a server that is busy.
	attempts = 5
	// maxWarning bounds the characters of a server's warning.
	maxWarning = 1000
	// requestTimeout bounds a request, and the wait that a server may ask for.
	requestTimeout = 30 * time.Second
)

// Endpoint is a server that takes traces by OTLP/HTTP.
type Endpoint struct {
	url    *url.URL
	header http.Header
	// Warn, if set, is called once for each warning of a server that took a whole batch.
	Warn func(text string)
	// pause is the first wait between attempts, and doubles.
	pause time.Duration
}

// NewEndpoint returns the endpoint for an http or https URL. It adds /v1/traces to a URL that has no path.
func NewEndpoint(address string) (*Endpoint, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, errors.New("the endpoint must be a URL that begins with http:// or https://, as in http://HOST:4318")
	}
	if strings.Trim(parsed.Path, "/") == "" {
		parsed.Path = "/v1/traces"
	}
	return &Endpoint{url: parsed, header: http.Header{}, pause: time.Second / 2}, nil
}

// String returns the URL without what may be secret in it.
func (e *Endpoint) String() string {
	return (&url.URL{Scheme: e.url.Scheme, Host: e.url.Host, Path: e.url.Path}).String()
}

// SetHeader sets a header for every request, from "NAME=VALUE" or "NAME: VALUE". Its errors never quote what it was given, which may be a
// secret.
func (e *Endpoint) SetHeader(header string) error {
	found := regexp.MustCompile(`^\s*([\w!#$%&'*+.^|~-]+)\s*[=:]\s*(\PC*?)\s*$`).FindStringSubmatch(header)
	if found == nil {
		return errors.New("a header is NAME=VALUE, on one line")
	}
	e.header.Set(found[1], found[2])
	return nil
}

// SetHeaders sets headers from a list in the form of OTEL_EXPORTER_OTLP_HEADERS: commas between the headers, and percent-encoding within
// them.
func (e *Endpoint) SetHeaders(list string) error {
	for header := range strings.SplitSeq(list, ",") {
		decoded, err := url.PathUnescape(header)
		if err != nil {
			return errors.New("a % in a header is written %25")
		}
		if strings.TrimSpace(decoded) == "" {
			continue
		}
		if err := e.SetHeader(decoded); err != nil {
			return err
		}
	}
	return nil
}

// Send sends what [OTLP] writes, in batches. It returns how many spans the server took, even if it also returns an error.
func (e *Endpoint) Send(r *trace.Recording, o Options) (taken int, err error) {
	var body bytes.Buffer
	packer := gzip.NewWriter(&body)
	var rejected int
	var reason string
	warned := map[string]bool{}
	err = otlpBatches(r, o, func(resources []byte, spans int) error {
		body.Reset()
		packer.Reset(&body)
		// A buffer takes all that it is given.
		_, _ = fmt.Fprintf(packer, `{"resourceSpans":[%s]}`, resources)
		_ = packer.Close()
		answer, err := e.deliver(body.Bytes(), taken > 0)
		if err != nil {
			return fmt.Errorf("cannot send to %s: %w", e, err)
		}
		// A batch that was taken in part must not be sent again, and later batches may well be taken.
		partial := gjson.GetBytes(answer, "partialSuccess")
		lost := min(max(int(partial.Get("rejectedSpans").Int()), 0), spans)
		taken, rejected = taken+spans-lost, rejected+lost
		switch message := partial.Get("errorMessage").String(); {
		case lost > 0:
			reason = cmp.Or(reason, message)
		case message != "" && !warned[message] && e.Warn != nil:
			warned[message] = true
			e.Warn(fmt.Sprintf("%s warns: %s", e, shorten(trace.Printable(message), maxWarning)))
		}
		return nil
	})
	if err == nil && rejected > 0 {
		err = fmt.Errorf("%s rejected %d of the spans: %s", e, rejected, cmp.Or(oneLineTitle(reason), "it gave no reason"))
	}
	return taken, err
}

// deliver posts a batch and returns the response's body. It sleeps and retries where the protocol allows, but not for a server that has
// never taken a connection, whose address is more likely mistyped.
func (e *Endpoint) deliver(body []byte, hasAnswered bool) ([]byte, error) {
	for attempt, pause := 1, e.pause; ; attempt, pause = attempt+1, 2*pause {
		response, answer, err := e.post(body)
		hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
		again, wait := hasAnswered || hungUp, pause
		if err == nil {
			switch response.StatusCode {
			case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
				again, wait = true, retryAfter(response, pause)
			default:
				again = false
			}
			err = responseError(response, answer)
		}
		if err == nil || !again || attempt == attempts || wait > requestTimeout {
			return answer, err
		}
		time.Sleep(wait)
	}
}

// post sends one gzipped batch, once and without following redirects. It returns the closed response, and the first 64 KiB of its body.
func (e *Endpoint) post(body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequest(http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header, request.Host = e.header.Clone(), cmp.Or(e.header.Get("Host"), request.Host)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Content-Encoding", "gzip")
	// The recording and the headers go to the server that the user named, and to no other.
	client := http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		// The outer error repeats the URL, whose query may be secret.
		if err = cmp.Or(errors.Unwrap(err), err); e.url.Port() == "4317" {
			err = fmt.Errorf("%w; port 4317 is usually for gRPC, and 4318 for HTTP", err)
		}
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return response, answer, err
}

// retryAfter returns the wait that a response asks for, or else the one given.
func retryAfter(response *http.Response, otherwise time.Duration) time.Duration {
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if moment, err := http.ParseTime(header); err == nil {
		return time.Until(moment)
	}
	return otherwise
}

// responseError explains why a server did not take a batch, and returns nil if it did.
func responseError(response *http.Response, answer []byte) error {
	isPage := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	text := strings.TrimSpace(fmt.Sprintf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if said := oneLineTitle(cmp.Or(gjson.GetBytes(answer, "message").String(), string(answer))); said != "" && !isPage {
		text += ": " + said
	}
	switch code := response.StatusCode; {
	case code/100 == 2 && isPage:
		text += " with a web page; name the port that takes OTLP/HTTP, usually 4318"
	case code/100 == 2:
		return nil
	case code/100 == 3:
		text += "; it points to " + oneLineTitle(response.Header.Get("Location")) + ", which is not followed"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		text += "; give credentials with --header or OTEL_EXPORTER_OTLP_HEADERS"
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		text += "; the path for traces usually ends with /v1/traces"
	}
	return errors.New(text)
}
