package compare

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const (
	firstUUID  = "795cecda-d3a1-4f5e-b0ad-d98af7ef7761"
	secondUUID = "b96806d6-c241-438f-aee4-e8ed164e9b45"
	thirdUUID  = "0c1d6a52-77be-4c0e-9a31-5be2f1d09c83"
	fourthUUID = "e41b7f90-2d6c-4a58-8f17-c30a9e6d5b24"
	store      = "INSERT INTO notes (note) VALUES (?)"
)

// storing compares runs that each write one value: the old one's, the new one's, and that of a repeat if there is one.
func storing(t *testing.T, values ...trace.Value) *Comparison {
	return comparedRuns(t, len(values), func(s *story, run int) {
		s.test("Test", func(*event.End) { s.effect(trace.SQL, store, 1, field("1", values[run])) })
	})
}

func storingTexts(t *testing.T, texts ...string) *Comparison {
	var values []trace.Value
	for _, text := range texts {
		values = append(values, trace.Text(text))
	}
	return storing(t, values...)
}

func TestWhatIsSeenToBeGeneratedIsNoise(t *testing.T) {
	for _, texts := range [][]string{
		{"order " + firstUUID, "order " + secondUUID},
		{strings.ReplaceAll(firstUUID, "-", ""), strings.ReplaceAll(secondUUID, "-", "")},
		{"http://127.0.0.1:41227/charges", "http://127.0.0.1:38133/charges"},
		{"<Job at 0x7f3a2c10>, Job@1b6d3586", "<Job at 0x7f99d0e8>, Job@4554617c"},
		{"140230919238992", "139887711200016"},
		{"/tmp/pytest-1/a.db", "/tmp/pytest-22/a.db"},
		{"open /tmp/" + BaseFolder + "1-2/shop/data: denied", "open /home/ada/shop/data: denied"},
		{"2030-05-06T12:00:00.120Z", "2030-05-06T13:00:01.7Z"},
		{"expires 2030-06-05 12:00:01", "expires 2030-06-05 13:00:00"},
		{"Mon, 06 May 2030 12:00:00 GMT", "Mon, 06 May 2030 13:00:01 GMT"},
		{"at 12:00:00", "at 13:00:01"},
		{"backup-20300506-120000", "backup-20300506-130001"},
		{"1904299200", "1904302801"},
		{"1904299200120", "1904302800999"},
		{"at shop.go:12 and Shop.java:1210", "at shop.go:19 and Shop.java:1217"},
		{"password=made-up-4711", "password=made-up-4711"},
	} {
		assert.Equal(t, "held", verdict(storingTexts(t, texts...)), "%q", texts)
	}
}

func TestAChangeIsNoNoise(t *testing.T) {
	for _, texts := range [][]string{
		{"23650", "23651"}, {"12.50", "12.05"}, {"open", "shipped"}, {"Ada@example.com", "ada@example.com"}, {"", "x"},
		{"order_id=4711", "order_id=4712"},
		{"2030-04-01", "2030-04-02"}, {"2030-05-06", "2030-05-07"},
		{"2030-04-01T09:00:00", "2030-04-01T11:00:00"},
		{"expires 2030-05-06 12:00:30.123456", "expires 2030-05-06 13:01:00.654321"},
		{"1904299203", "1904389205"},
		{"/etc/shop/a.conf", "/etc/shop/b.conf"}, {"/orders/open", "/orders/closed"},
		{"/tmp/" + BaseFolder + "1-2/shop/data/in.csv", "/home/ada/shop/data/out.csv"},
		{"http://127.0.0.1:41227/charges", "http://127.0.0.1:38133/refunds"},
		{"http://10.0.0.1/charges", "http://10.0.0.2/charges"}, {"db.internal:5432", "db.internal:6432"},
		{"colour 0xff0000", "colour 0x00ff00"},
		{"00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"},
		{"RM55019GB", "RM55020GB"}, {"DE89370400440532013000", "DE89370400440532013001"},
		{"InsufficientFundsException", "AccountIsClosedException"}, {"com.example.OrderService", "com.example.ClaimService"},
		{"sent to nobody", "sent password=made-up-4711"},
		{strings.Repeat("terms apply\n", 500) + "You owe 100.", strings.Repeat("terms apply\n", 500) + "You owe 900."},
	} {
		assert.Equal(t, "changed", verdict(storingTexts(t, texts...)), "%.80q", texts)
		assert.Equal(t, "changed", verdict(storingTexts(t, texts[0], texts[1], texts[0])), "with a repeat: %.80q", texts)
	}
}

func TestOnlyARepeatTellsAHashFromAToken(t *testing.T) {
	for _, texts := range [][]string{
		{"5f4dcc3b5aa765d61d8327deb882cf99", "2ab96390c7dbe3439de74d0c9b0b1767", "0d107d09f5bbe40cade3de5c71e9e9b7"},
		{"password=made-up-4711", "password=made-up-0815", "password=made-up-1234"},
		{"wait 12.5ms", "wait 25.0ms", "wait 13.1ms"},
		{"/ci/1/shop/rates.csv", "/ci/2/shop/rates.csv", "/ci/3/shop/rates.csv"},
	} {
		unsure := storingTexts(t, texts[:2]...)
		assert.Equal(t, string(MayBeGenerated), verdict(unsure), "%q", texts)
		assert.True(t, unsure.NeedsRepeat())
		assert.Equal(t, "held", verdict(storingTexts(t, texts...)), "%q", texts)
		assert.Equal(t, "changed", verdict(storingTexts(t, texts[0], texts[1], texts[0])), "%q", texts)
	}
}

func TestAUUIDThatIsWrittenDownWasNotGenerated(t *testing.T) {
	assert.True(t, storingTexts(t, firstUUID, secondUUID).NeedsRepeat())
	assert.False(t, storingTexts(t, firstUUID, firstUUID).NeedsRepeat())
	assert.Equal(t, "changed", verdict(storingTexts(t, firstUUID, secondUUID, firstUUID)))

	runs := recordRuns(t, 2, func(s *story, _ int) {
		s.test("Test", func(*event.End) { s.sql(store, either(s, firstUUID, secondUUID)) })
	})
	for want, search := range map[string]func(string) (string, bool){
		"changed":              func(string) (string, bool) { return strings.ToUpper(secondUUID) + "\n", true },
		"held":                 func(string) (string, bool) { return thirdUUID + "\n", true },
		string(MayBeGenerated): func(string) (string, bool) { return "", false },
	} {
		c, err := Recordings(runs[oldRun], runs[newRun], Options{SearchProject: search})
		require.NoError(t, err)
		assert.Equal(t, want, verdict(c))
	}
}

func TestARepeatExcusesOnlyThePlaceThatVaries(t *testing.T) {
	for want, all := range map[string][][]string{
		"held": {
			{"Dear Ada Byron, you owe 100", "Dear Priya, you owe 100", "Dear Omar Al Din, you owe 100"},
			{"/orders/17/pay", "/orders/19/pay", "/orders/18/pay"},
		},
		"changed": {
			{"Dear Ada, you owe 100", "Dear Priya, you owe 900", "Dear Omar, you owe 100"},
			{"/orders/17/pay", "/orders/19/cancel", "/orders/18/pay"},
			{"by " + firstUUID, "by nobody", "by " + secondUUID},
			{"5f4dcc3b5aa765d61d8327deb882cf99", "fixed", "0d107d09f5bbe40cade3de5c71e9e9b7"},
			{"until 2030-05-06 12:05:00", "until 2030-05-06 13:30:00", "until 2030-05-06 14:05:00"},
		},
	} {
		for _, texts := range all {
			assert.Equal(t, want, verdict(storingTexts(t, texts...)), "%q", texts)
		}
	}
}

func TestGeneratedNamesAreNeverAChange(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	draw := func(size int) []byte {
		data := make([]byte, size)
		_, _ = random.Read(data)
		return data
	}
	for name, generate := range map[string]func() string{
		"hex":      func() string { return fmt.Sprintf("job-%x", draw(8)) },
		"base 64":  func() string { return base64.StdEncoding.EncodeToString(draw(32)) },
		"URL-safe": func() string { return `<input value="` + base64.RawURLEncoding.EncodeToString(draw(24)) + `">` },
	} {
		for runs, want := range map[int]string{2: string(MayBeGenerated), 3: "held"} {
			c := comparedRuns(t, runs, func(s *story, _ int) {
				for i := range 500 {
					s.test(fmt.Sprint("Test", i), func(*event.End) { s.sql(store, generate()) })
				}
			})
			assert.Equal(t, want, verdict(c), "%s: %s", name, effectsIn(c))
		}
	}
}

func TestAnIDIsNoiseWhereTheDatabaseGaveIt(t *testing.T) {
	const create, remove = "INSERT INTO orders (who) VALUES (?) RETURNING id", "DELETE FROM orders WHERE id = ?"
	for _, c := range []struct {
		want string
		// Each run is given two ids, and deletes one.
		runs [][3]string
	}{
		{"held", [][3]string{{"4", "5", "5"}, {"5", "6", "6"}}},
		{"changed", [][3]string{{"4", "5", "5"}, {"4", "5", "4"}}},
		{"changed", [][3]string{{"4", "5", "5"}, {"6", "7", "6"}}},
		{"changed", [][3]string{{"4", "5", "5"}, {"6", "7", "8"}, {"8", "9", "9"}}},
	} {
		got := comparedRuns(t, len(c.runs), func(s *story, run int) {
			s.test("Test", func(*event.End) {
				s.returning(create, c.runs[run][0], "ann")
				s.returning(create, c.runs[run][1], "bob")
				s.sql(remove, c.runs[run][2])
			})
		})
		assert.Equal(t, c.want, verdict(got), "%v", c.runs)
	}
	readBack := comparedRuns(t, 2, func(s *story, _ int) {
		s.test("Test", func(*event.End) {
			s.sql("INSERT INTO refunds (order_id) VALUES (?)", either(s, "4711", "4712"))
			s.returning("SELECT order_id AS id FROM refunds", either(s, "4711", "4712"))
		})
	})
	assert.Equal(t, "changed", verdict(readBack))
}

func TestAGeneratedIDMustBeUsedAsItWas(t *testing.T) {
	c := comparedRuns(t, 2, func(s *story, _ int) {
		s.test("Test", func(*event.End) {
			s.sql(store, either(s, firstUUID, secondUUID))
			s.sql(store, either(s, firstUUID, thirdUUID))
			s.sql(store, either(s, fourthUUID, "11111111-2222-4333-8444-555555555555"))
		})
	})
	require.Len(t, c.Effects, 1)
	assert.Contains(t, c.Effects[0].Differences[0].Remark, "the old id was one that had been used before")
}

func TestValuesAreComparedByTheirParts(t *testing.T) {
	list := func(kind string, texts ...string) trace.Value {
		v := trace.Value{Kind: trace.List, Type: kind}
		for _, text := range texts {
			v.Items = append(v.Items, trace.Field{Value: trace.Text(text)})
		}
		return v
	}
	record := func(texts ...string) trace.Value {
		return trace.Value{Kind: trace.Record, Items: scripted.Fields(texts...)}
	}
	failure := func(message string) trace.Value { return errorValue(&trace.Error{Message: message}) }
	x, y := field("x", trace.Int(1)), field("y", trace.Int(2))
	cut := trace.Value{Kind: trace.String, Text: "the start", More: 300}
	for _, c := range []struct {
		old, new trace.Value
		want     string
	}{
		{list("", "a", "b"), list("", "b", "a"), "note[0] note[1]"},
		{list("HashSet", "a", "b"), list("HashSet", "b", "a"), "held"},
		{list("set", "a", "b"), list("set", "b", "c"), "note[0] note[1]"},
		{list("", "a"), list("", "a", "b"), "note"},
		{list("PosixPath", "/", "tmp", "tmpa", "c"), list("PosixPath", "/", "tmp", "tmpb", "c"), "held"},
		{trace.Value{Kind: trace.Map, Items: []trace.Field{x, y}}, trace.Value{Kind: trace.Map, Items: []trace.Field{y, x}}, "held"},
		{record("1", "2"), record("1", "3", "4"), "note.b note.c"},
		{record("1"), trace.Value{Kind: trace.Elided}, "not_recorded"},
		{trace.Value{Kind: trace.Opaque}, trace.Value{Kind: trace.Opaque}, "not_recorded"},
		{cut, cut, "not_recorded"},
		{cut, trace.Value{Kind: trace.String, Text: "the start", More: 400}, "note"},
		{trace.Int(1), trace.Text("1"), "note"},
		{trace.Value{Kind: trace.Null}, trace.Value{Kind: trace.Opaque}, "note"},
		{failure("allows only: GET, HEAD"), failure("allows only: HEAD, GET"), "held"},
		{failure("no order 4711"), failure("no order 4712"), "note"},
		{failure("is open"), failure("is shut"), "note"},
	} {
		comparison := storing(t, c.old, c.new)
		got := verdict(comparison)
		if comparison.Effects != nil {
			var paths []string
			for _, d := range comparison.Effects[0].Differences {
				paths = append(paths, d.Path)
			}
			got = strings.Join(paths, " ")
		}
		assert.Equal(t, c.want, got, "%s and %s", c.old, c.new)
	}
}
