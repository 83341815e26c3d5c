package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// jvmPart returns one part of a span's payload.
func (r *recorded) jvmPart(s span, part trace.Part) trace.Content {
	return r.node(s).Content(part)
}

// jvmHeaderValues returns the values of the lines that have some name, in a part that holds headers.
func (r *recorded) jvmHeaderValues(s span, part trace.Part, name string) (values []string) {
	for _, line := range r.jvmPart(s, part).Value.Items {
		if line.Name == name {
			values = append(values, line.Value.Text)
		}
	}
	return values
}

func TestJVMPayloadsOfStatements(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("SqlPayloads")...)
	statements := func(method string) []span { return r.beneath(r.one("SqlPayloads."+method), "sql") }
	rows := func(s span) []trace.Field { return r.jvmPart(s, trace.ArgumentsPart).Value.Items }
	firstBind := func(s span) string {
		require.Len(t, rows(s), 1, s.Args)
		return rows(s)[0].Value.At("1").Text
	}

	assert.Empty(t, r.node(statements("shortText")[0]).Payload(), "what is shown whole is not sent again")
	require.Len(t, statements("longValues"), 7)
	for i, s := range statements("longValues") {
		assert.Equal(t, strings.Repeat("terms ", 60)+"END", firstBind(s), i)
	}
	const numbers = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"
	assert.Equal(t, []string{numbers, numbers}, column(statements("arrays"), firstBind))
	assert.True(t, r.jvmPart(statements("unreadableStream")[0], trace.ArgumentsPart).Incomplete)

	batch := statements("preparedBatch")[0]
	assert.Equal(t, "[1, 2, 3, 4, 5, 6, 7, 8, …+12]", batch.Args["1"])
	require.Len(t, rows(batch), 20)
	assert.Regexp(t, `^\{1: 20, 2: -22\.00, 3: 2020-01-02T03:04:05, 4: <secret-\w+>\}$`, rows(batch)[19].Value.String())

	binds := rows(statements("manyBinds")[0])[0].Value
	assert.Len(t, binds.Items, 70)
	assert.Equal(t, "170", binds.At("70").Text)

	plain := statements("plainBatch")[0]
	assert.True(t, strings.HasSuffix(plain.Name, "id = 8; …"), plain.Name)
	assert.Regexp(t, "^(delete from pay where id = \\d; ){9}delete from pay where id = 10$", r.jvmPart(plain, trace.StatementPart).Value.Text)
	assert.Equal(t, "delete from pay where id in ("+strings.Repeat("0, ", 2500)+"4711)",
		r.jvmPart(statements("longStatement")[0], trace.StatementPart).Value.Text)
}

// checkLongEchoes checks both ends of the requests that sent some lines and got them back, of which each size has count.
func checkLongEchoes(r *recorded, count int) {
	t := r.t
	for _, lines := range []int{500, 10000} {
		text := strings.Repeat("some line\n", lines) + "END"
		ends := r.where(func(s span) bool {
			return s.Args["query"] == fmt.Sprintf(`"lines=%d"`, lines) && (s.Kind == "http_out" || s.Name == "POST /echo")
		})
		require.Len(t, ends, 2*count)
		want := trace.Content{Value: trace.Value{Kind: trace.Bytes, Text: text}}
		if lines > 500 {
			want = trace.Content{Digest: r.jvmPart(ends[0], trace.RequestBodyPart).Digest, Size: len(text)}
		}
		for _, s := range ends {
			where := fmt.Sprint("#", s.ID, " ", s.Name)
			for _, part := range []trace.Part{trace.RequestBodyPart, trace.ResponseBodyPart} {
				got := r.jvmPart(s, part)
				assert.Equal(t, []any{want.Value.Text, want.Digest, want.Size, false}, []any{got.Value.Text, got.Digest, got.Size, got.Incomplete}, "%s of %s", part, where)
			}
			assert.Contains(t, s.Args["body"], "…", where)
			assert.Regexp(t, `^200 "some line.*…`, s.Result, where)
			assert.Equal(t, []string{"HttpOnly", "Secure"}, r.jvmHeaderValues(s, trace.ResponseHeadersPart, trace.CookieFlags), where)
			if s.Kind == "http_out" {
				assert.Regexp(t, `^POST http://127\.0\.0\.1:\d+/(echo|moved)$`, s.Name)
				assert.Equal(t, []string{"north"}, r.jvmHeaderValues(s, trace.RequestHeadersPart, "X-Tenant"), where)
			}
		}
	}
}

func TestJVMPayloadsOfServletsAndTheirClients(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).undisturbed(zooProgram("WebPayloads")...)
	checkLongEchoes(r, 6)

	for name, want := range map[string]string{
		"POST /form": `200 "Lyon"`, "GET /reset": `200 "kept"`, "GET /redirect": "302", "GET /async": `200 "from another thread"`,
		"GET /refuse": "409", "GET /committed": "202", "GET /throws": `503 "sorry"`,
	} {
		assert.Equal(t, want, r.one(name).Result, name)
		assert.Zero(t, r.jvmPart(r.one(name), trace.ResponseBodyPart), name)
	}
	assert.Equal(t, `"town=Lyon"`, r.one("POST /form").Args["body"])
	assert.Equal(t, []string{"/home"}, r.jvmHeaderValues(r.one("GET /redirect"), trace.ResponseHeadersPart, "Location"))
	assert.Equal(t, []string{"/home"}, r.jvmHeaderValues(r.parent(r.one("GET /redirect")), trace.ResponseHeadersPart, "Location"))
	assert.Equal(t, []string{"sold out"}, r.jvmHeaderValues(r.one("GET /refuse"), trace.ResponseHeadersPart, "(error message)"))

	written := r.one("GET /writer")
	for _, s := range []span{written, r.parent(written)} {
		assert.Equal(t, strings.Repeat("Köln ", 1000)+"😀END", r.jvmPart(s, trace.ResponseBodyPart).Value.Text, s.Kind)
		assert.Equal(t, []string{"after the body"}, r.jvmHeaderValues(s, trace.ResponseHeadersPart, "X-Late"), s.Kind)
		assert.Equal(t, []string{"first", "second"}, r.jvmHeaderValues(s, trace.RequestHeadersPart, "X-Twice"), s.Kind)
	}
}

func TestJVMPayloadsOfTheJDKsOwnClientAndServer(t *testing.T) {
	t.Parallel()
	r := in(t, "jvm/modern").java(11).undisturbed("java", "Payloads.java")
	r.hidden()
	checkLongEchoes(r, 3)

	encoded := r.where(func(s span) bool { return s.Args["query"] == `"charset"` })
	require.Len(t, encoded, 4)
	for _, s := range encoded {
		assert.Regexp(t, `^\{town: "Köln", password: <secret-\w+>\}$`, s.Args["body"], s.Kind)
		assert.Equal(t, "200 "+s.Args["body"], s.Result, s.Kind)
	}

	later := r.one("POST /later")
	assert.Equal(t, `202 "afterwards"`, later.Result)
	assert.False(t, r.jvmPart(later, trace.ResponseBodyPart).Incomplete)
	assert.Empty(t, r.one("POST /silent").Result, "no status was sent")
}

func TestJVMNamesLibrariesWithoutHooksOnceTheyAreUsed(t *testing.T) {
	t.Parallel()
	named := func(args ...string) (packages []string) {
		r := javaZoo(t).record(append([]string{"--"}, zooProgram("Unhooked", args...)...)...)
		require.Zero(t, r.code, r.stderr)
		for _, note := range r.Notes {
			if note.Kind == trace.Unrecorded {
				packages = append(packages, note.Package)
			}
		}
		return packages
	}
	assert.Empty(t, named())
	assert.Equal(t, []string{"redis.clients.jedis", "java.net", "org.apache.http"}, named("hello"))
}
