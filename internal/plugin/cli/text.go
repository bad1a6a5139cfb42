package cli

import (
	"io"
	"os"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"parley.dev/parley/api/chat"
)

// A textSource is where a command gets its text: its last argument, --file, or standard input.
type textSource struct {
	file string
	// optional keeps a terminal from being asked for a text.
	optional bool
}

func (s *textSource) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.file, "file", "f", "", "Read the text from this file, or from standard input for -")
}

// read takes the arguments that are left for the text: one or none.
func (s *textSource) read(p *plugin, args []string) (string, error) {
	switch {
	case len(args) > 0 && s.file != "":
		return "", usageError("give the text as an argument or with --file, not both")
	case len(args) > 0 && args[0] != "-":
		return args[0], checkUTF8("the text", args[0])
	case s.file != "" && s.file != "-":
		file, err := os.Open(s.file)
		if err != nil {
			return "", usageError("reading the text: %v", err)
		}
		defer file.Close()
		return readText(s.file, file)
	case isTerminal(p.In) && s.optional && len(args) == 0 && s.file == "":
		return "", nil
	case isTerminal(p.In):
		p.note("Type the text, then Ctrl-D on a line of its own.")
	}
	return readText("standard input", p.In)
}

// readText reads UTF-8, or whatever a byte order mark announces.
func readText(name string, r io.Reader) (string, error) {
	const enough = 4 * chat.MaxTextBytes
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), enough))
	switch {
	case err != nil:
		return "", usageError("reading the text: %v", err)
	case len(text) == enough:
		return "", chat.Refuse(chat.TooLarge, "%s is far over the limit of %d KiB", name, chat.MaxTextBytes>>10)
	}
	return string(text), checkUTF8(name, string(text))
}

// checkUTF8 refuses what the server would never see, because JSON replaces the bytes that it cannot carry.
func checkUTF8(name, text string) error {
	if !utf8.ValidString(text) {
		return chat.Refuse(chat.Invalid, "%s is not valid UTF-8", name)
	}
	return nil
}
