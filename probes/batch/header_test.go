package batch

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const (
	generated  = "// Generated from the tables of package batch by `make generate`. Do not edit.\n"
	javaSource = "../jvm/agent/src/main/java/rootline/wire/"
)

func javaFormat() string {
	var j strings.Builder
	j.WriteString(generated + "package rootline.wire;\n\n/** The numbers of docs/batches.md. */\npublic final class Format {\n")
	for _, constant := range Constants() {
		if constant.Name != "REGION_MAGIC" {
			fmt.Fprintf(&j, "    public static final int %s = %d;\n", constant.Name, constant.Value)
		}
	}
	codes := "\n    static final String[] CODES = {\n"
	for kind, layout := range Layouts {
		fmt.Fprintf(&j, "    public static final int %s = %d;\n", strings.ToUpper(layout.Name), kind)
		codes += fmt.Sprintf("        %q, // %s\n", layout.Codes, layout.Name)
	}
	return j.String() + codes + "    };\n\n    private Format() {}\n}\n"
}

func header() string {
	var h strings.Builder
	h.WriteString(generated + "#pragma once\n\n")
	for _, constant := range append(Constants(), MailboxConstants()...) {
		fmt.Fprintf(&h, "#define %s %d\n", constant.Name, constant.Value)
	}
	h.WriteString("\n")
	for kind, layout := range Layouts {
		fmt.Fprintf(&h, "#define RECORD_%s %d\n", strings.ToUpper(layout.Name), kind)
	}
	fmt.Fprintf(&h, "#define RECORDS %d\n\nstatic const struct {\n\tchar name[12], codes[12];\n} record_layouts[RECORDS] = {\n", len(Layouts))
	for _, layout := range Layouts {
		fmt.Fprintf(&h, "\t{%q, %q},\n", layout.Name, layout.Codes)
	}
	return h.String() + "};\n"
}

// pythonLimits returns the few limits that the probe's Python code needs. Its C code has the rest.
func pythonLimits() string {
	return "#" + strings.TrimPrefix(generated, "//") +
		fmt.Sprintf("CALL_PARAMETERS = %d\nQUERY_ROWS = %d\nMAX_PART = %d\n", CallParameters, QueryRows, MaxPart)
}

func TestTheGeneratedFilesSayWhatTheTablesDo(t *testing.T) {
	files := map[string]string{
		"c/format.h":                         header(),
		javaSource + "Format.java":           javaFormat(),
		"../python/site/_rootline/limits.py": pythonLimits(),
	}
	for path, text := range files {
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		}
		committed, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, text, string(committed), "run `make generate`")
	}
	for _, layout := range Layouts {
		require.Len(t, strings.Fields(layout.Parts), len(layout.Codes), layout.Name)
	}
}
