package sandbox

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnderAppArmorTheAdviceKeepsIsolation(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	text := advice(true, true, false)
	assert.Contains(t, text, "with sudo")
	assert.Contains(t, text, `profile rootline "`+program+`" flags=(unconfined) { userns, }`)
	assert.NotContains(t, text, "--isolation none")
	assert.NotContains(t, advice(false, true, true), "AppArmor", "it restricts only user namespaces")
}
