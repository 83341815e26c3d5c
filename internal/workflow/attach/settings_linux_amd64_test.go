package attach

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/workflow/record"
)

func TestTheSettingsInAServicesFolderAddToMasking(t *testing.T) {
	service := exec.Command("sleep", "60")
	service.Dir = t.TempDir()
	require.NoError(t, service.Start())
	t.Cleanup(func() {
		assert.NoError(t, service.Process.Kill())
		assert.Error(t, service.Wait())
	})
	maskingWith := func(settings string, asked record.Masking) (record.Masking, error) {
		require.NoError(t, os.WriteFile(filepath.Join(service.Dir, ".rootline.toml"), []byte(settings), 0o600))
		options := record.Options{Mask: asked}
		err := addServiceMasking(&options, []int{service.Process.Pid}, nil)
		return options.Mask, err
	}

	masking, err := maskingWith("[mask]\nnames = ['ssn']\nno-values = true\n", record.Masking{Names: []string{"iban"}})
	require.NoError(t, err)
	assert.Equal(t, []string{"iban", "ssn"}, masking.Names)
	assert.True(t, masking.NoValues)

	masking, err = maskingWith("[mask]\nno-values = false\n", record.Masking{NoValues: true})
	require.NoError(t, err)
	assert.True(t, masking.NoValues, "a file turns nothing off")

	_, err = maskingWith("[mask]\nname = ['ssn']\n", record.Masking{})
	assert.ErrorContains(t, err, `there is no setting "mask.name"`)
}
