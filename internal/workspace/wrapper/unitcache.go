package wrapper

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// maxCacheBytes bounds the compiled units that are kept after a build.
const maxCacheBytes = 1 << 30

// opaquePrefixes start the flags that make a compiler read files which its preprocessor does not name.
var opaquePrefixes = []string{
	"-P", "-d", "-B", "--config", "-Xclang", "-mllvm", "-fplugin", "-fpass-plugin", "-fmodule", "-fcxx-modules", "-fprebuilt",
	"-fxray", "-frandomize-layout-seed-file", "-fbasic-block-sections", "-fembed-offload", "-fno-integrated-as", "-ivfsoverlay", "-Wp,-P",
}

// compiledUnit is all that instrumenting a source yields.
type compiledUnit struct {
	Unit   Unit
	IR     string
	Object []byte
}

// preprocessed is a source as the compiler sees it.
type preprocessed struct {
	// digest covers the text, and the compiler's account of its version and settings.
	digest [sha256.Size]byte
	// files are those that the line markers name. Of them, included were read: a #line directive may name any.
	files, included []string
	// opaque is set when the assembler reads further files.
	opaque bool
	// sharesOnlyLoops is set when there is a `parallel for`, and no directive that one thread could not do without.
	sharesOnlyLoops bool
}

var (
	loopDirective = regexp.MustCompile(`^\s*#pragma omp parallel for\b`)
	// The group is empty for a directive that matters. omp.h has `begin declare variant` and its end.
	anyDirective = regexp.MustCompile(`^\s*#pragma omp (?:(parallel for|simd|critical|atomic|ordered|declare (simd|reduction)|(begin|end) declare)\b)?`)
)

func readPreprocessed(text, account []byte) preprocessed {
	p := preprocessed{digest: sha256.Sum256(fmt.Appendf(nil, "%x %x", sha256.Sum256(text), sha256.Sum256(account)))}
	p.opaque = bytes.Contains(text, []byte(".incbin")) || bytes.Contains(text, []byte(".include "))
	hasLoops, hasOthers := false, false
	for line := range bytes.Lines(text) {
		if bytes.Contains(line, []byte("#pragma omp ")) {
			match := anyDirective.FindSubmatch(line)
			hasLoops, hasOthers = hasLoops || loopDirective.Match(line), hasOthers || match != nil && len(match[1]) == 0
			p.sharesOnlyLoops = hasLoops && !hasOthers
		}
		if len(line) < 3 || line[0] != '#' || line[1] != ' ' || line[2] < '0' || line[2] > '9' {
			continue
		}
		if first, last := bytes.IndexByte(line, '"'), bytes.LastIndexByte(line, '"'); first < last {
			name, err := strconv.Unquote(string(line[first : last+1]))
			p.files, p.opaque = append(p.files, name), p.opaque || err != nil
			if bytes.HasPrefix(line[last:], []byte(`" 1`)) {
				p.included = append(p.included, name)
			}
		}
	}
	slices.Sort(p.files)
	slices.Sort(p.included)
	p.files, p.included = slices.Compact(p.files), slices.Compact(p.included)
	return p
}

// key names what a unit compiles to, or is empty if that cannot be known. Paths count as they are, since
// code holds them. So does each file's own text: preprocessing loses the columns that a patch goes by.
func (p preprocessed) key(unit *Unit, settings string, programs ...string) string {
	if p.opaque || len(p.files) == 0 || slices.ContainsFunc(unit.Flags, func(flag string) bool { return hasAnyPrefix(flag, opaquePrefixes) }) {
		return ""
	}
	account := fmt.Appendf(nil, "%x %q %q %q %v %v %q\n", p.digest, settings, unit.Dir, unit.Source, unit.CXX, unit.Checked, unit.Flags)
	for _, program := range programs {
		info, err := os.Stat(program)
		if err != nil {
			return ""
		}
		account = fmt.Appendf(account, "%q %d %d\n", program, info.Size(), info.ModTime().UnixNano())
	}
	for _, file := range p.files {
		// A marker may name no file, as <built-in> and a #line directive do.
		resolved, _ := filepath.EvalSymlinks(file)
		var content []byte
		if info, err := os.Stat(resolved); err == nil && info.Mode().IsRegular() {
			if content, err = os.ReadFile(resolved); err != nil {
				return ""
			}
		}
		account = fmt.Appendf(account, "%q %q %x\n", file, resolved, sha256.Sum256(content))
	}
	sum := sha256.Sum256(account)
	return hex.EncodeToString(sum[:])
}

// editedSince reports whether a file changed after that time, so that the key and the compiler may have seen different texts.
func (p preprocessed) editedSince(moment time.Time) bool {
	return slices.ContainsFunc(p.files, func(file string) bool {
		var status unix.Stat_t
		return unix.Stat(file, &status) == nil && time.Unix(status.Ctim.Unix()).After(moment)
	})
}

// noteSource reports whether a source of that path has been compiled before.
func noteSource(cache, source string) (isKnown bool) {
	path := filepath.Join(cache, fmt.Sprintf("%x.source", sha256.Sum256([]byte(source))))
	if os.Chtimes(path, time.Time{}, time.Now()) == nil {
		return true
	}
	_ = os.WriteFile(path, []byte(source), 0o600) // At worst it is compiled once more.
	return false
}

// loadUnit returns nil for an entry that is missing or damaged.
func loadUnit(cache, key string) *compiledUnit {
	if key == "" {
		return nil
	}
	path := filepath.Join(cache, key)
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return nil
	}
	// Reading to the end verifies the checksum.
	var compiled compiledUnit
	if content, err := io.ReadAll(reader); err != nil || gob.NewDecoder(bytes.NewReader(content)).Decode(&compiled) != nil {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst it is evicted early.
	return &compiled
}

// store adds an entry. A failure only costs a later compilation.
func (c *compiledUnit) store(cache, key string) {
	file, err := os.CreateTemp(cache, "writing-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	writer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // The level is valid.
	if errors.Join(gob.NewEncoder(writer).Encode(c), writer.Close(), file.Close()) == nil {
		_ = os.Rename(file.Name(), filepath.Join(cache, key))
	}
}
