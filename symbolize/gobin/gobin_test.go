package gobin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
)

func TestNames(t *testing.T) {
	for symbol, want := range map[string][3]string{
		"main.main":                              {"main.main", "main.main", "main"},
		"example.com/shop/pay.(*Service).Retry":  {"example.com/shop/pay.(*Service).Retry", "pay.(*Service).Retry", "(*Service).Retry"},
		"gopkg.in/yaml%2ev3.Marshal.func1.2":     {"gopkg.in/yaml.v3.Marshal.func1.2", "yaml.Marshal.func1.2", "Marshal"},
		"a.b/chi/v5.walk-range1":                 {"a.b/chi/v5.walk-range1", "chi.walk-range1", "walk"},
		"a.b/c.(*S[go.shape.[]d.e/f.G]).M.func3": {"a.b/c.(*S).M.func3", "c.(*S).M.func3", "(*S).M"},
		"a.b/c.init.0":                           {"a.b/c.init.0", "c.init.0", "init.0"},
	} {
		name := ParseName(symbol)
		owner, _ := name.Owner()
		assert.Equal(t, want, [3]string{name.String(), name.Short(), owner.Local})
	}
	assert.Empty(t, ParseName("type:.eq.a.b/c.T").Package)
}

func TestMinor(t *testing.T) {
	for version, want := range map[string]int{"go1.26.8": 26, "go1.25.1 X:jsonv2": 25, "devel go1.27-abc Mon": 27, "go1.24rc1": 24, "": 0} {
		assert.Equal(t, want, Minor(version), version)
	}
}

func TestEveryPackageOfTheStandardLibraryIsKnown(t *testing.T) {
	packages, err := exec.Command("go", "list", "std").Output()
	require.NoError(t, err)
	for pkg := range bytes.FieldsSeq(packages) {
		assert.True(t, Standard(string(pkg)), "%s", pkg)
	}
	for _, pkg := range []string{"shop/net", "database", "database/store", ""} {
		assert.False(t, Standard(pkg), pkg)
	}
}

func open(t *testing.T, path string) *Binary {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	b, err := Open(file)
	require.NoError(t, err)
	return b
}

// This test's own executable is stripped, as go test makes it.
func TestPositionsAgreeWithTheRuntime(t *testing.T) {
	b := open(t, "/proc/self/exe")
	require.Equal(t, uint64(reflect.ValueOf(Open).Pointer()), b.Lookup("github.com/rootline/rootline/symbolize/gobin.Open").Entry)
	inlined, brackets := 0, regexp.MustCompile(`\[.*\]`)
	for i := range b.Funcs {
		f := &b.Funcs[i]
		for at := f.Entry; at < f.Entry+uint64(len(b.body(f))); at += 37 {
			want := runtime.FuncForPC(uintptr(at))
			file, line := want.FileLine(uintptr(at))
			frames := b.Frames(at)
			// The runtime elides all from the first type argument to the last.
			require.Equal(t, Frame{want.Name(), file, line}, Frame{brackets.ReplaceAllString(frames[0].Symbol, "[...]"), frames[0].File, frames[0].Line})
			require.Equal(t, f.Symbol, frames[len(frames)-1].Symbol)
			inlined += len(frames) - 1
		}
	}
	assert.Greater(t, inlined, 1000)
}

// A probe in the wrong place corrupts the program, so another disassembler checks every one. The newest
// instruction set has the most to get wrong.
func TestSitesAgreeWithObjdump(t *testing.T) {
	_, err := exec.LookPath("objdump")
	testenv.Need(t, err)
	path := filepath.Join(t.TempDir(), "program")
	build := exec.Command("go", "build", "-C", "../../testdata/zoo", "-o", path, "./values")
	build.Env = append(os.Environ(), "GOAMD64=v3", "CGO_ENABLED=0")
	require.NoError(t, build.Run())
	listing, err := exec.Command("objdump", "-d", "--no-show-raw-insn", path).Output()
	require.NoError(t, err)
	instructions := map[uint64]string{}
	for _, match := range regexp.MustCompile(`(?m)^ +([0-9a-f]+):\t(.*)$`).FindAllSubmatch(listing, -1) {
		address, _ := strconv.ParseUint(string(match[1]), 16, 64)
		instructions[address] = string(match[2])
	}

	b := open(t, path)
	var checked, pushes, refused int
	for i := range b.Funcs {
		f := &b.Funcs[i]
		if f.Assembly || ParseName(f.Symbol).Package == "" {
			continue
		}
		code, err := b.Code(f)
		if err != nil {
			require.ErrorContains(t, err, "the kernel cannot probe its first instruction", f.Symbol)
			refused++
			continue
		}
		var returns []uint64
		for at := f.Entry; at < f.End; at++ {
			if instructions[at] == "ret" {
				returns = append(returns, at)
			}
			if at >= code.Entry {
				require.NotContains(t, instructions[at], "cmp    0x10(%r14),%r", "%s checks its stack after the entry", f.Symbol)
			}
		}
		require.Equal(t, returns, code.Returns, f.Symbol)
		require.NotRegexp(t, `^$|nop|^xchg +%ax,%ax|^lock`, instructions[code.Entry], f.Symbol)
		checked++
		if instructions[code.Entry] == "push   %rbp" {
			pushes++
		}
	}
	assert.Greater(t, pushes, checked*3/4, "most entries are the instruction that the kernel emulates")
	assert.Less(t, refused, checked/100)
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	whole, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	for _, size := range []int{0, 3, 64, 5000, len(whole) / 2} {
		_, err := Open(bytes.NewReader(whole[:size]))
		assert.Error(t, err, size)
	}
}

func TestSizesThatAFileOnlyClaimsTakeNoMemory(t *testing.T) {
	whole, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	file, err := elf.NewFile(bytes.NewReader(whole))
	require.NoError(t, err)
	segment := 64 + 56*slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD })
	names := int(Uint64(whole, 40)) + 64*int(binary.LittleEndian.Uint16(whole[62:]))
	for _, edit := range []struct {
		at    int
		value uint64
		want  string
	}{
		{segment + 32, maxImage / 2, "cut short"},
		{segment + 32, maxImage + 1, "larger than the limit"},
		{names + 8, uint64(elf.SHF_COMPRESSED), "compressed"},
		{names + 32, maxSectionNames, "too many"},
	} {
		damaged := slices.Clone(whole)
		binary.LittleEndian.PutUint64(damaged[edit.at:], edit.value)
		_, err := Open(bytes.NewReader(damaged))
		assert.ErrorContains(t, err, edit.want)
	}
}
