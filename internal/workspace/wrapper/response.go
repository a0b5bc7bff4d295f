package wrapper

import (
	"fmt"
	"strings"

	"lathe/internal/base/disk"
)

// maxResponseFiles ends the expansion of files that name each other.
const maxResponseFiles = 2000

// expandResponseFiles replaces each @file by the words in it. As for a compiler, one that cannot be read stays.
func expandResponseFiles(args []string) ([]string, error) {
	var words []string
	files := 0
	var expand func([]string) error
	expand = func(args []string) error {
		for _, arg := range args {
			if name, isFile := strings.CutPrefix(arg, "@"); isFile {
				if text, err := disk.ReadText(name); err == nil {
					if files++; files > maxResponseFiles {
						return fmt.Errorf("the command reads over %d response files: see whether %s names itself", maxResponseFiles, name)
					}
					if err := expand(splitResponse(string(text))); err != nil {
						return err
					}
					continue
				}
			}
			words = append(words, arg)
		}
		return nil
	}
	err := expand(args)
	return words, err
}

const responseSpace = " \t\r\n\f\v"

// splitResponse follows gcc's rules, which differ from a shell's: a backslash also works inside single quotes.
func splitResponse(text string) []string {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && strings.IndexByte(responseSpace, c) >= 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord {
		words = append(words, string(word))
	}
	return words
}

var responseEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// joinResponse is the inverse of splitResponse.
func joinResponse(words []string) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(`"` + responseEscapes.Replace(word) + "\"\n")
	}
	return text.String()
}
