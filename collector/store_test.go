package collector

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/effect/store"
	"github.com/rootline/rootline/trace"
)

func TestStoreCommandsAreMaskedByTheirKeysAndFields(t *testing.T) {
	label := regexp.MustCompile(`<secret-\w+>`)
	for _, c := range []struct{ name, args, reply, want string }{
		{"SET user:1:password", "hunter22 EX 60", "", "* EX 60"},
		{"SET password:7f3a9c", "hunter22", "", "*"},
		{"SET cart:1", "hunter22 EX 60", "", "hunter22 EX 60"},
		{"SETEX api_key", "60 hunter22", "", "60 *"},
		{"MSET colour", "blue db_password hunter22", "", "blue db_password *"},
		{"HSET user:1", "name annabel password hunter22", "", "name annabel password *"},
		{"XADD signups", "MAXLEN 100 1-1 password hunter22", "", "MAXLEN 100 1-1 password *"},
		{"SADD passwords", "hunter22 hunter23", "", "* *"},
		{"ZADD passwords", "NX hunter22", "", "NX *"},
		{"DEL password", "colour", "", "colour"},
		{"AUTH", "annabel hunter22", "", "annabel *"},
		{"HELLO", "3 AUTH annabel hunter22 SETNAME shop", "", "3 AUTH annabel * SETNAME shop"},
		{"CONFIG SET", "requirepass hunter22", "", "requirepass *"},
		{"ACL SETUSER", "annabel on >hunter22", "", "annabel on *"},
		{"GET user:1:password", "", "hunter22", "*"},
		{"TYPE user:1:password", "", "string", "string"},
		{"HGET user:1", "password", "hunter22", "password *"},
		{"HMGET user:1", "name password", "annabel hunter22", "name password annabel *"},
		{"MGET password", "colour", "hunter22 blue", "colour * blue"},
	} {
		texts := func(words string) (fields []trace.Field) {
			for word := range strings.FieldsSeq(words) {
				fields = append(fields, trace.Field{Value: trace.Text(word)})
			}
			return fields
		}
		masker, args, reply := mask.New(nil), texts(c.args), texts(c.reply)
		store.Kind.Masking.Arguments(masker, c.name, args)
		if len(reply) == 1 {
			store.Kind.Masking.Result(masker, c.name, strings.Fields(c.args), &reply[0].Value)
		} else {
			store.Kind.Masking.Result(masker, c.name, strings.Fields(c.args), &trace.Value{Kind: trace.List, Items: reply})
		}
		var got []string
		for _, f := range append(args, reply...) {
			got = append(got, label.ReplaceAllString(strings.Trim(f.Value.String(), `"`), "*"))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.name)
	}
}
