package govalue

import (
	"go/token"
	"reflect"
	"sync"

	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// A rule says how to show a type of the standard library whose meaning lies in private fields.
type rule struct {
	// fields are the paths to read, or nil for all. With none, the type is opaque.
	fields []string
	// extra is read beside them.
	extra []gotype.Field
	// show makes the final value from the plain one.
	show func(trace.Value) trace.Value
}

// ruleFor returns the rule for showing a type, if it has one.
func ruleFor(t *gotype.Type) (rule, bool) {
	if t.Package == "" {
		return rule{}, false
	}
	r, ok := rules()[gobin.Name{Package: t.Package, Local: t.Local}]
	return r, ok
}

// shownAsField returns the rule that shows a type as just one of its fields.
func shownAsField(path string) rule {
	return rule{fields: []string{path}, show: func(v trace.Value) trace.Value {
		if len(v.Items) == 0 {
			return v
		}
		return v.Items[0].Value
	}}
}

var rules = sync.OnceValue(func() map[gobin.Name]rule {
	byName := map[gobin.Name]rule{}
	for id, r := range map[string]rule{
		"time.Time":                 {show: showTime},
		"time.Duration":             {show: showDuration},
		"time.Location":             {fields: []string{"name", "cacheStart", "cacheEnd", "cacheZone"}},
		"time.zone":                 shownAsField("offset"),
		"math/big.Int":              {show: showBigInt},
		"bytes.Buffer":              {fields: []string{"buf", "off"}, show: showUnread},
		"bytes.Reader":              {fields: []string{"s", "i"}, show: showUnread},
		"strings.Reader":            {fields: []string{"s", "i"}, show: showUnread},
		"strings.Builder":           shownAsField("buf"),
		"io.nopCloser":              shownAsField("Reader"),
		"io.nopCloserWriterTo":      shownAsField("Reader"),
		"runtime._panic":            {fields: []string{"arg", "link"}},
		"regexp.Regexp":             shownAsField("expr"),
		"reflect.Value":             {fields: []string{"typ_"}, show: showReflected},
		"sync/atomic.Bool":          shownAsField("v"),
		"sync/atomic.Int32":         shownAsField("v"),
		"sync/atomic.Int64":         shownAsField("v"),
		"sync/atomic.Uint32":        shownAsField("v"),
		"sync/atomic.Uint64":        shownAsField("v"),
		"sync/atomic.Value":         shownAsField("v"),
		"log/slog.Value":            {fields: []string{"num", "any"}, extra: []gotype.Field{slogText}, show: showSlogValue},
		"net.IP":                    {show: showIP},
		"net.TCPAddr":               {show: showSocketAddress},
		"net.UDPAddr":               {show: showSocketAddress},
		"net.UnixAddr":              shownAsField("Name"),
		"net.TCPConn":               shownAsField("conn.fd"),
		"net.UnixConn":              shownAsField("conn.fd"),
		"net/http.Client":           {fields: []string{"Timeout"}},
		"net/http.Server":           {fields: []string{"Addr"}},
		"net/http.Transport":        {fields: []string{}},
		"crypto/tls.Config":         {fields: []string{}},
		"net.netFD":                 {fields: []string{"laddr", "raddr"}},
		"crypto/tls.Conn":           shownAsField("conn"),
		"net/url.URL":               {fields: []string{"Scheme", "Host", "Path", "RawQuery"}, show: showURL},
		"net/http.Request":          {fields: []string{"Method", "URL"}},
		"net/http.Response":         {fields: []string{"StatusCode"}},
		"database/sql.driverResult": shownAsField("resi"),
	} {
		byName[gobin.ParseName(id)] = r
	}
	return byName
})

// Fields returns the fields of a struct that are shown. The private fields of the standard
// library's types are not, unless a rule or an error's message needs them.
func Fields(t *gotype.Type) []gotype.Field {
	return t.Shown(func() []gotype.Field { return chooseFields(t) })
}

// chooseFields works out the result of [Fields], which caches it.
func chooseFields(t *gotype.Type) []gotype.Field {
	r, ruled := ruleFor(t)
	var fields []gotype.Field
	for _, path := range r.fields {
		if f, err := t.Field(path); err == nil {
			fields = append(fields, f)
		}
	}
	private := ruled || t.Error || !gobin.Standard(t.Package)
	for _, f := range t.Fields {
		if r.fields == nil && f.Name != "_" && (private || token.IsExported(f.Name)) && f.Type.Package != "sync" {
			fields = append(fields, f)
		}
	}
	return append(fields, r.extra...)
}

// Opaque reports whether only the name of a type is shown.
func Opaque(t *gotype.Type) bool {
	if t.Package == "context" && t.Local == "Context" {
		return true
	}
	return t.Kind == reflect.Struct && t.Size > 0 && gobin.Standard(t.Package) && len(Fields(t)) == 0
}

// Cost returns the depth that a pointer to t uses up. What a rule or an error's message is
// made of comes free, since half of it would be of no use.
func Cost(t *gotype.Type) int {
	if _, ruled := ruleFor(t); t.Kind != reflect.Struct || ruled || t.Error {
		return 0
	}
	return 1
}

// UnknownPointer reports whether t stands for any pointer in generic code.
func UnknownPointer(t *gotype.Type) bool { return t.Name == "go.shape.*uint8" }

// isDescriptor reports whether t is the runtime's own type descriptor. A pointer to a descriptor is shown as the name of the described
// type.
func isDescriptor(t *gotype.Type) bool {
	return t.Package == "reflect" && t.Local == "rtype" || t.Package == "internal/abi" && t.Local == "Type"
}

// Followed reports whether the decoder reads what a pointer of type t points at.
func Followed(t *gotype.Type) bool {
	return !UnknownPointer(t) && !isDescriptor(t.Elem) && !Opaque(t.Elem) && t.Elem.Size > 0
}
