package gobin

import (
	"slices"
	"strings"
)

// standard holds the first two elements of the standard library's paths, sorted. One element is not enough,
// since a module may be called "database" or "text".
var standard = strings.Fields(`
	archive/tar archive/zip arena bufio bytes cmp compress/bzip2 compress/flate compress/gzip compress/lzw compress/zlib
	container/heap container/list container/ring context crypto crypto/aes crypto/cipher crypto/des crypto/dsa crypto/ecdh
	crypto/ecdsa crypto/ed25519 crypto/elliptic crypto/fips140 crypto/hkdf crypto/hmac crypto/hpke crypto/internal
	crypto/md5 crypto/mldsa crypto/mlkem crypto/pbkdf2 crypto/rand crypto/rc4 crypto/rsa crypto/sha1 crypto/sha256
	crypto/sha3 crypto/sha512 crypto/subtle crypto/tls crypto/x509 database/sql debug/buildinfo debug/dwarf debug/elf
	debug/gosym debug/macho debug/pe debug/plan9obj embed embed/internal encoding encoding/ascii85 encoding/asn1
	encoding/base32 encoding/base64 encoding/binary encoding/csv encoding/gob encoding/hex encoding/json encoding/pem
	encoding/xml errors expvar flag fmt go/ast go/build go/constant go/doc go/format go/importer go/internal go/parser
	go/printer go/scanner go/token go/types go/version hash hash/adler32 hash/crc32 hash/crc64 hash/fnv hash/maphash html
	html/template image image/color image/draw image/gif image/internal image/jpeg image/png index/suffixarray io io/fs
	io/ioutil iter log log/internal log/slog log/syslog maps math math/big math/bits math/cmplx math/rand mime
	mime/multipart mime/quotedprintable net net/http net/internal net/mail net/netip net/rpc net/smtp net/textproto net/url
	os os/exec os/signal os/user path path/filepath plugin reflect reflect/internal regexp regexp/syntax runtime runtime/cgo
	runtime/coverage runtime/debug runtime/internal runtime/metrics runtime/pprof runtime/race runtime/secret runtime/trace
	simd simd/archsimd simd/internal slices sort strconv strings structs sync sync/atomic syscall testing testing/cryptotest
	testing/fstest testing/internal testing/iotest testing/quick testing/slogtest testing/synctest text/scanner
	text/tabwriter text/template time time/tzdata unicode unicode/utf16 unicode/utf8 unique unsafe uuid weak`)

// Standard reports whether a package belongs to the standard library.
func Standard(pkg string) bool {
	root, rest, _ := strings.Cut(pkg, "/")
	second, _, _ := strings.Cut(rest, "/")
	_, found := slices.BinarySearch(standard, pkg[:len(pkg)-len(rest)+len(second)])
	return found || root == "internal" || root == "vendor"
}

// StandardRoots returns the first two elements of each path in the standard library, except for "internal" and "vendor".
func StandardRoots() []string { return slices.Clone(standard) }
