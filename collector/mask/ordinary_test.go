package mask

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/trace"
)

func TestOrdinaryWaysToHandOverASecret(t *testing.T) {
	const secret = "Vb4nRt8mKw2xHd6s"
	text := trace.Text
	raw := func(data string) trace.Value { return trace.Value{Kind: trace.Bytes, Text: data} }
	holding := func(kind trace.ValueKind, name string, v trace.Value) trace.Value {
		return trace.Value{Kind: kind, Items: []trace.Field{{Name: name, Value: v}}}
	}
	address := "mysql+pymysql://nightly_export_job:" + secret
	for kind, c := range map[string]struct {
		function, parameter string
		value               trace.Value
		// hidden is what must be gone, if that is not the secret.
		hidden string
	}{
		"to be hashed":            {"auth.hash_password", "clear", text(secret), ""},
		"as bytes":                {"auth.enter", "password", raw(secret), ""},
		"a PIN":                   {"door.open", "pin", text("70415526"), "70415526"},
		"a PIN as a number":       {"door.open", "pin", trace.Int(7041), "7041"},
		"a one-time code":         {"auth.confirm", "otp_code", text("704155"), "704155"},
		"in an object in a list":  {"app.start", "all", holding(trace.List, "", record("host", "db", "password", secret)), ""},
		"a private key as bytes":  {"app.start", "data", raw("-----BEGIN PRIVATE KEY-----\n" + secret + "\n-----END PRIVATE KEY-----"), ""},
		"a line of settings":      {"app.read", "line", text("SMTP_PASS=" + secret), ""},
		"a URL in a map":          {"app.start", "all", holding(trace.Map, `"url"`, text(address+"@db/shop")), ""},
		"a URL that was cut":      {"app.start", "all", holding(trace.Map, `"url"`, trace.Value{Kind: trace.String, Text: address, More: 20}), ""},
		"a card in a JSON body":   {"app.pay", "body", holding(trace.Record, "card", record("number", "5555555555554444")), "5555555555554444"},
		"a card's security code":  {"app.pay", "body", holding(trace.Record, "card", record("cvc", "904")), "904"},
		"a header of a request":   {"app.send", "headers", record("Accept", "text/html", "X-Api-Key", secret), ""},
		"a column that was read":  {"app.show", "rows", holding(trace.List, "", record("name", "ann", "password", secret)), ""},
		"a setting that was read": {"app.show", "rows", holding(trace.List, "", record("name", "smtp_password", "value", secret)), ""},
	} {
		m, args := fresh(), []trace.Field{{Name: c.parameter, Value: c.value}}
		m.Arguments(new(m.Function(c.function, nil)), args)
		assert.Regexp(t, label, args[0].Value.String(), kind)
		assert.NotContains(t, args[0].Value.String(), cmp.Or(c.hidden, secret), kind)
	}

	m, args := fresh(), record("clear", secret, "stored", "x").Items
	m.Arguments(new(m.Function("auth.verify_password", nil)), args)
	assert.Equal(t, trace.Secret, args[0].Value.Kind, "to be checked against a hash")

	m, binds := fresh(), record("1", "smtp_password", "2", secret).Items
	m.Statement("INSERT INTO settings VALUES (?, ?)", binds)
	m.Fields(binds)
	assert.Equal(t, trace.Secret, binds[1].Value.Kind, "a setting that is stored")
}
