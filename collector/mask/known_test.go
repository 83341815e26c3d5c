package mask

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// labelFor has a masker learn a password.
func labelFor(m *Masker, password string) string {
	v := trace.Text(password)
	m.Value("password", &v)
	return v.String()
}

func knowing(passwords ...string) func() *Masker {
	return func() *Masker {
		m := New(nil)
		for _, password := range passwords {
			labelFor(m, password)
		}
		return m
	}
}

func TestEscapedAndEncodedFormsHaveTheSecretsLabel(t *testing.T) {
	const secret = `k7\Qw "2x'L&p<9/vé+😀z`
	asJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}
	ascii := strconv.QuoteToASCII(secret)
	m := New(nil)
	want := labelFor(m, secret)
	for name, form := range map[string]string{
		"JSON": asJSON(secret), "JSON twice": asJSON(asJSON(secret)), "Go": ascii[1 : len(ascii)-1],
		"Java": `k7\\Qw \"2x'L&p<9\/v\u00e9+\ud83d\ude00z`, "repr": `k7\\Qw "2x\'L&p<9/vé+😀z`, "ascii": `k7\\Qw "2x\'L&p<9/v\xe9+\U0001f600z`,
		"bytes": `k7\\Qw "2x\'L&p<9/v\xc3\xa9+\xf0\x9f\x98\x80z`, "path": url.PathEscape(secret), "form": url.QueryEscape(secret),
		"form twice": url.QueryEscape(url.PathEscape(secret)), "HTML": html.EscapeString(secret), "SQL": strings.ReplaceAll(secret, "'", "''"),
		"hex": hex.EncodeToString([]byte(secret)), "HEX": fmt.Sprintf("%X", secret),
		"base64": base64.StdEncoding.EncodeToString([]byte(secret)), "base64url": base64.RawURLEncoding.EncodeToString([]byte(secret)),
	} {
		assert.Equal(t, "got "+want+" here", m.Known().Text("got "+form+" here"), name)
	}
	for _, text := range []string{
		"password=" + url.PathEscape(secret), `{"password": "` + asJSON(secret) + `"}`, "db://a:" + url.QueryEscape(secret) + "@h",
	} {
		assert.Equal(t, []string{want}, label.FindAllString(m.Text(text), -1), text)
	}

	want = labelFor(m, "x9f3k2m8q1")
	for _, user := range []string{"a", "an", "ann"} {
		masked := m.Known().Text(base64.StdEncoding.EncodeToString([]byte(user + ":x9f3k2m8q1")))
		assert.Regexp(t, `^\w{2,5}`+want+`$`, masked)
	}
	wide := strings.Join(strings.Split("x9f3k2m8q1", ""), "\x00")
	assert.Equal(t, "\x00"+want+"\x00", m.Known().Text("\x00"+wide+"\x00"))
	assert.Equal(t, want, m.Known().Text(strings.ReplaceAll(wide, "\x00", `\x00`)))
}

func TestASecretThatIsFirstSeenEscapedIsKnownPlain(t *testing.T) {
	for _, text := range []string{
		"password=k7%2FQw%222x", `{"password":"k7\/Qw\"2x"}`, "db://a:k7%2fQw%222x@h", "<password>k7/Qw&quot;2x</password>",
		"Basic " + base64.StdEncoding.EncodeToString([]byte(`ann:k7/Qw"2x`)),
	} {
		m := New(nil)
		m.Text(text)
		assert.Equal(t, "*", starred(m.Text(`k7/Qw"2x`)), text)
	}
}

func TestShortenedForms(t *testing.T) {
	expectMarked(t, knowing("MADEup0123456789abcdefghij", "shop_live_3f9a1c07be52d841", "018f3a2b-7c4d-7e1f-9a6b-3c5d7e9f1a2b"),
		"assert '«MADEup012345...defghij»' == 'x'", "'«MADEup01...ij»'", "'«MA...cdefghij»'", "«MADEup01»…", "...«bcdefghij»'",
		"expected:<«MADEup0123[456789]abcdefghij»> but was:<other>", "expected:<...«0123[4567]89ab»...> but was:<x>", "got «MADEup0123456789» only",
		"«3f9a1c07be52»", "shop_live_ is the prefix", "shop_live_mode", "018f3a2b-7c4d-7a00-8000-000000000001", "abcdefghij",
	)
	m := knowing("MADEup0123456789abcdefghij")()
	cut := trace.Value{Kind: trace.String, Text: "MADEup0123", More: 16}
	m.Value("password", &cut)
	assert.Equal(t, labelFor(m, "MADEup0123456789abcdefghij"), cut.String())
}

func TestACommonPasswordIsMaskedOnlyWhereItIsOne(t *testing.T) {
	for password := range strings.FieldsSeq("admin test postgres Administrator 1234 123456 password api_key ********") {
		m := New([]string{"DB_PASSWORD=" + password})
		assert.Regexp(t, label, labelFor(m, password))
		assert.Equal(t, strconv.Quote(password), under(m, "role", trace.Text(password)))
		assert.Equal(t, "GET /"+password+"/users", m.Text("GET /"+password+"/users"))
	}
	expectMarked(t, knowing("admin", "sesame", "839201"),
		"db://admin:«admin»@h/admin", "open «sesame»!", `a\n«sesame»`, "sesames", "id «839201»", "18392012")
	assert.Equal(t, `sesame = "*"`, starred(knowing("sesame")().Source(`sesame = "sesame"`)))
}

func TestAWordOfTheProgramIsMaskedOnlyWhereItIsASecret(t *testing.T) {
	m := knowing("config", "sesame")()
	m.Declare(&trace.Function{Name: "shop.loadConfig"}, nil)
	assert.Equal(t, "*", under(m, "secret_key", trace.Text("config")))
	assert.Equal(t, `"config"`, under(m, "folder", trace.Text("config")))
	assert.Equal(t, "no config in *", starred(m.Text("no config in sesame")))

	failure := trace.Failure{Actual: record("sesame", "a", `"sesame"`, "b")}
	scenario := trace.Scenario{Failures: []trace.Failure{failure}}
	trace.Entry{Scenario: &scenario}.Edit(struct {
		sync.Locker
		Known
	}{Known: m.Known()})
	assert.Equal(t, `{sesame: "a", "*": "b"}`, starred(scenario.Failures[0].Actual.String()), "a key is data, and a field's name is not")
}

func TestNoSecretIsForgottenAndNoneSharesALabel(t *testing.T) {
	secrets := map[string]string{}
	m := Policy{Labelled: func(label, secret string) {
		if earlier, taken := secrets[label]; taken {
			require.Equal(t, earlier, secret)
		}
		secrets[label] = secret
	}}.Masker(nil)
	random := rand.New(rand.NewPCG(5, 6))
	var all, labels []string
	for range 6 * generationSize {
		all = append(all, "shop_live_"+randomText(random, hexDigits, 12+random.IntN(12)))
		labels = append(labels, labelFor(m, all[len(all)-1]))
	}
	assert.Len(t, secrets, len(all))
	assert.Len(t, m.known.generations, 3)
	for i := 0; i < len(all); i += 7 {
		require.Equal(t, "was "+labels[i]+".", m.Text("was "+all[i]+"."))
		other := "shop_live_" + randomText(random, hexDigits, 20)
		require.Equal(t, other, m.Text(other))
	}
}

// BenchmarkSecretsWithOnePrefix takes the same time for each secret, however many there are.
func BenchmarkSecretsWithOnePrefix(b *testing.B) {
	for _, count := range []int{5_000, 50_000, 500_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				m, random := New(nil), rand.New(rand.NewPCG(1, 1))
				for range count {
					m.Text("issued token=shop_live_" + randomText(random, hexDigits, 24))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/secret")
		})
	}
}

// BenchmarkLongTexts has the same throughput at each size.
func BenchmarkLongTexts(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, piece := range map[string]func() string{
		"prose": func() string { return "The order was sent to the customer, who keeps the receipt. " },
		"JSON": func() string {
			return `{"id":"` + randomText(random, hexDigits, 32) + `","author":"Ann \"A\"","sort_key":"a","url":"https://h.example/a"},`
		},
		"base64":  func() string { return randomText(random, base62, 76) + "\n" },
		"secrets": func() string { return "token=" + randomText(random, base62, 20) + "&" },
		"names":   func() string { return "token=pin:key/" },
		"SQL":     func() string { return "INSERT INTO t (id, password_length, note) VALUES (1, 8, 'it''s');" },
	} {
		for _, size := range []int{16 << 10, 1 << 20} {
			var text strings.Builder
			for text.Len() < size {
				text.WriteString(piece())
			}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				m := New([]string{"DB_PASSWORD=k7/Qw2xLp9"})
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					m.Text(text.String())
				}
			})
		}
	}
}
