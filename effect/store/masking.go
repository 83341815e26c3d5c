package store

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/trace"
)

// A command knows which of a Redis command's arguments and replies are stored values, and under which key or field.
// The names by which they are masked are thus arguments too.
type command struct {
	verb, key string
	// args has the shown arguments before they were masked. They name the items of the reply.
	args []string
}

// Commands by the layout of the arguments after their key.
var (
	valueAfterNumber = strings.Fields("SETEX PSETEX SETRANGE LSET LREM RESTORE")
	valueFirst       = strings.Fields("SET SETNX GETSET APPEND PUBLISH SPUBLISH")
	allValues        = strings.Fields("LPUSH LPUSHX RPUSH RPUSHX SADD SREM SISMEMBER SMISMEMBER")
	// These take the names of fields or of other keys, or numbers, and no value.
	noValue = strings.Fields(`HGET HMGET HDEL HEXISTS HGETEX HGETDEL HSTRLEN HINCRBY HINCRBYFLOAT HSCAN MGET DEL UNLINK EXISTS TOUCH WATCH
		RENAME RENAMENX COPY LMOVE BLMOVE RPOPLPUSH BRPOPLPUSH BLPOP BRPOP SINTER SUNION SDIFF`)
	fieldsAndValues = strings.Fields("HSET HSETNX HMSET HSETEX XADD")
	// The replies of these name keys, fields or types.
	noValueInReply = strings.Fields("TYPE KEYS HKEYS XADD")
	// These settings of the server are passwords.
	passwordSettings = strings.Fields("requirepass masterauth tls-key-file-pass tls-client-key-file-pass auth-pass")
)

// passwordName is a name under which any value is masked.
const passwordName = "password"

// newCommand splits a span's name into the Redis command and its key.
func newCommand(name string, args []string) *command {
	verb, key, _ := strings.Cut(name, " ")
	return &command{verb, key, args}
}

// maskArguments masks a command's arguments in place: the server's passwords always, and each stored value as its key or field calls for.
func (c *command) maskArguments(masker effect.Masker, args []trace.Field) {
	// Masking an argument must not change how the next is understood.
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg.Value.Text
	}
	for i := range args {
		value := &args[i].Value
		switch {
		case c.isPassword(words, i):
			masker.Value(passwordName, value)
		case c.verb == "MSET" || c.verb == "MSETNX":
			if i == 0 {
				maskUnderKey(masker, c.key, value)
			} else if i%2 == 0 {
				maskUnderKey(masker, words[i-1], value)
			}
		case slices.Contains(fieldsAndValues, c.verb):
			// Options may come first, so the pairs are counted from the end. A list that is cut has its mark there.
			if isValue := (countGiven(args)-i)%2 == 1; i > 0 && isValue && args[i].Name != trace.Ellipsis {
				c.maskUnderField(masker, words[i-1], value)
			}
		case c.isValue(*value, i):
			maskUnderKey(masker, c.key, value)
		}
	}
}

// countGiven returns the number of a command's arguments, with those that are not shown.
func countGiven(args []trace.Field) int {
	if last := args[len(args)-1]; last.Name == trace.Ellipsis {
		return len(args) - 1 + last.Value.More
	}
	return len(args)
}

// isPassword reports whether the argument at an index is a password of the server itself.
func (c *command) isPassword(words []string, i int) bool {
	follows := func(distance int, word string) bool {
		return i >= distance && strings.EqualFold(words[i-distance], word)
	}
	switch c.verb {
	case "AUTH":
		return i == len(words)-1
	case "HELLO":
		return follows(2, "AUTH")
	case "MIGRATE":
		return follows(1, "AUTH") || follows(2, "AUTH2")
	case "CONFIG", "SENTINEL":
		return i > 0 && slices.Contains(passwordSettings, strings.ToLower(words[i-1]))
	case "ACL":
		return c.key == "SETUSER" && strings.IndexAny(words[i], "><#!") == 0
	}
	return false
}

// isValue reports whether the argument at an index is a value that is stored under the key.
func (c *command) isValue(v trace.Value, i int) bool {
	switch {
	case slices.Contains(valueFirst, c.verb):
		return i == 0
	case slices.Contains(valueAfterNumber, c.verb):
		return i == 1
	case slices.Contains(allValues, c.verb):
		return true
	}
	// In any other command a value is a text that is no number, range, path or option, as EX and WITHSCORES are.
	return !slices.Contains(noValue, c.verb) && v.Kind != trace.Number &&
		strings.Trim(strings.TrimSuffix(v.Text, "inf"), "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-(*$.") != ""
}

// maskReply masks the values in a command's reply in place, each as the key or the field that it was read from calls for.
func (c *command) maskReply(masker effect.Masker, reply *trace.Value) {
	switch {
	case reply.Kind == trace.Number || slices.Contains(noValueInReply, c.verb):
		// A number is a count or a time to live. Values come back as texts.
	case c.verb == "CONFIG":
		for i, setting := range reply.Items {
			if slices.ContainsFunc(passwordSettings, func(name string) bool { return strings.Contains(setting.Name, name) }) {
				masker.Value(passwordName, &reply.Items[i].Value)
			}
		}
	case c.verb == "MGET":
		keys := slices.Concat([]string{c.key}, c.args)
		for i := range min(len(reply.Items), len(keys)) {
			maskUnderKey(masker, keys[i], &reply.Items[i].Value)
		}
	case c.verb == "HGET" && len(c.args) > 0:
		c.maskUnderField(masker, c.args[0], reply)
	case c.verb == "HMGET" || c.verb == "HGETEX" || c.verb == "HGETDEL":
		fields := c.args[slices.Index(c.args, "FIELDS")+1:]
		if c.verb != "HMGET" && len(fields) > 0 {
			fields = fields[1:]
		}
		for i := range min(len(reply.Items), len(fields)) {
			c.maskUnderField(masker, fields[i], &reply.Items[i].Value)
		}
	default:
		maskUnderKey(masker, c.key, reply)
	}
}

// maskUnderField masks a value of a hash in place, as the names of its field and of the command's key call for.
func (c *command) maskUnderField(masker effect.Masker, field string, v *trace.Value) {
	hash := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: field, Value: *v}}}
	maskUnderKey(masker, c.key, &hash)
	*v = hash.Items[0].Value
}

// maskUnderKey masks a value in place with its key as its name. It also tries the key without the parts that have a digit, such as the id
// in "password:42".
func maskUnderKey(masker effect.Masker, key string, v *trace.Value) {
	parts := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(":/{}", r) })
	if words := slices.DeleteFunc(parts, func(part string) bool { return strings.ContainsAny(part, "0123456789") }); len(words) > 0 {
		masker.Value(strings.Join(words, ":"), v)
	}
	masker.Value(key, v)
}
