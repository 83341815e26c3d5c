package mask

import (
	"path"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A passwordFlag is a flag that takes a password, and whose name does not say so.
type passwordFlag struct {
	names []string
	// attached says that the password is never the next word, and login that it follows a user's name and a colon.
	attached, login bool
}

// passwordFlagOf returns the flag with which a program takes a password, or nil. Each program here needs a keyword of the commandReader
// too.
func passwordFlagOf(program string) *passwordFlag {
	switch path.Base(program) {
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump":
		return &passwordFlag{names: []string{"-p"}, attached: true}
	case "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "login":
		return &passwordFlag{names: []string{"-p"}}
	case "redis-cli":
		return &passwordFlag{names: []string{"-a"}}
	case "curl":
		return &passwordFlag{names: []string{"-u", "--user", "-U", "--proxy-user"}, login: true}
	}
	return nil
}

// start returns the offset of the password in a word of the command, or -1.
func (f *passwordFlag) start(previous, word string) int {
	start := -1
	if slices.Contains(f.names, previous) && !f.attached {
		start = 0
	}
	for _, name := range f.names {
		if strings.HasPrefix(word, name+"=") || len(name) == 2 && len(word) > 2 && strings.HasPrefix(word, name) {
			start = len(word) - len(strings.TrimPrefix(word[len(name):], "="))
		}
	}
	if start < 0 || !f.login {
		return start
	}
	if colon := strings.IndexByte(word, ':'); colon >= 0 {
		return colon + 1
	}
	return -1
}

// command masks the password in a command line within the text, as in "mysql -phunter2". It returns the offset up to which it has read.
func (s *scan) command(at int) int {
	line, _, _ := strings.Cut(window(s.text, at, longestDoubted), "\n")
	var flag *passwordFlag
	previous := ""
	for start := 0; start < len(line); {
		end := skip(line, start, func(c byte) bool { return !isSpace(c) })
		word := line[start:end]
		if own := passwordFlagOf(word); own != nil {
			flag = own
		} else if flag == nil && word != "docker" {
			return at
		} else if word == "|" || word == "&&" || word == ";" {
			return at + end
		} else if flag != nil {
			if offset := flag.start(previous, word); offset >= 0 {
				if _, isQuoted := s.hideQuoted(at+start+offset, certain); !isQuoted {
					s.hide(at+start+offset, at+start+offset+len(strings.TrimRight(word[offset:], `"'`)), certain)
				}
				// The flags of the command that sshpass runs are not its own.
				return at + end
			}
		}
		previous, start = word, skip(line, end, isSpace)
	}
	return at + len(line)
}

// hideInCommand masks the value of a [passwordFlag] in a list of a command's arguments.
func (m *Masker) hideInCommand(items []trace.Field) {
	var flag *passwordFlag
	for i := 1; i < len(items); i++ {
		if own := passwordFlagOf(items[i-1].Value.Text); own != nil {
			flag = own
		}
		v := &items[i].Value
		if flag == nil || !isText(v) {
			continue
		}
		if offset := flag.start(items[i-1].Value.Text, v.Text); offset >= 0 {
			if label := m.hideWritten(v.Text[offset:], certain, v.More != 0); label != "" {
				replaceIn(v, []finding{{offset, len(v.Text), label}})
			}
			flag = nil
		}
	}
}
