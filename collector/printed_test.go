package collector_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/trace"
)

func TestOutputIsMaskedAsItsRecordingIs(t *testing.T) {
	t.Parallel()
	const secret = "k7/Qw 2xLp!"
	key := []byte("a key")
	digester := collector.NewDigester(key)
	s := startService(t, retention.Policy{})
	s.collector.Payloads(collector.DefaultPayloadSize, digester)
	digester.Labelled("abcde", secret)
	digester.Labelled("fghij", "admin")
	r, _ := s.finish()

	masked := collector.NewDigester(key).MaskOutput("assert '"+secret+"' == 'admin'\nsent w8Rt5yUi3o to db://a:hunter@h\n",
		mask.Policy{}, []string{"API_KEY=w8Rt5yUi3o"}, r.SecretDigests())
	assert.Regexp(t, `^assert '`+trace.SecretLabel("abcde")+`' == 'admin'\nsent <secret-\w+> to db://a:<secret-\w+>@h\n$`, masked)
}
