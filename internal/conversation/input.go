package conversation

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"parley.dev/parley/api/chat"
)

// Limits on what a session takes in.
const (
	MaxReplyBytes = 4 << 20
	MaxNameBytes  = 253
	MaxPending    = 10

	maxQueues       = 64
	maxCommentBytes = 4 << 10
	// maxDetailBytes bounds what an agent can put in the state: an error or an approval's summary.
	maxDetailBytes = 1 << 10
)

// CheckText refuses a text that cannot be a message.
func CheckText(field, text string) *chat.Refusal {
	if strings.TrimFunc(text, invisible) == "" {
		return chat.Refuse(chat.Invalid, "%s is blank; it takes 1 byte to 256 KiB", field)
	}
	return checkSize(field, text, chat.MaxTextBytes)
}

func invisible(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func checkSize(field, text string, limit int) *chat.Refusal {
	switch {
	case len(text) > limit:
		return chat.Refuse(chat.TooLarge, "%s is %d bytes; the limit is %d KiB", field, len(text), limit>>10)
	case !utf8.ValidString(text):
		return chat.Refuse(chat.Invalid, "%s is not valid UTF-8", field)
	}
	return nil
}

// checkName refuses what cannot be the name of an agent or a command.
func checkName(field, name string) *chat.Refusal {
	if name == "" {
		return chat.Refuse(chat.Invalid, "%s is required", field)
	}
	if len(name) > MaxNameBytes || !alphanumeric(rune(name[0])) || strings.ContainsFunc(name, notInName) {
		return chat.Refuse(chat.Invalid, "%s takes at most %d letters, digits, '-', '_' and '.', and starts with a letter or digit",
			field, MaxNameBytes)
	}
	return nil
}

// checkID is checkName for a message's id, which may also start as those of nanoid do.
func checkID(field, id string) *chat.Refusal {
	if id == "" || len(id) > MaxNameBytes || id[0] == '.' || strings.ContainsFunc(id, notInName) {
		return chat.Refuse(chat.Invalid, "%s takes 1 to %d letters, digits, '-', '_' and '.', and does not start with '.'", field, MaxNameBytes)
	}
	return nil
}

// CouldBeID reports whether id is worth looking for in a log. It is wider than what a sender may
// choose, because a handoff's id is not.
func CouldBeID(id string) bool { return id != "" && checkPerson("id", id) == nil }

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func notInName(r rune) bool { return !alphanumeric(r) && r != '-' && r != '_' && r != '.' }

// CheckActor refuses a name that no sender can have.
func CheckActor(a chat.Actor) *chat.Refusal {
	return cmp.Or(checkPerson("the user's name", a.Name), checkPerson("onBehalfOf", a.OnBehalfOf))
}

func checkPerson(field, name string) *chat.Refusal {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return chat.Refuse(chat.Invalid, "%s holds a control character", field)
	}
	return checkSize(field, name, maxDetailBytes)
}

// parseLanguage reads a language tag as people type it, like pt_BR or PT-br, and gives its BCP 47 form.
func parseLanguage(typed string) (string, *chat.Refusal) {
	const maxBytes = 64
	if typed = strings.TrimSpace(typed); typed == "" {
		return "", nil
	}
	if len(typed) <= maxBytes {
		if tag, err := language.Raw.Parse(typed); err == nil {
			return tag.String(), nil
		}
	}
	return "", chat.Refuse(chat.Invalid, "language is not a language tag such as en or pt-BR")
}

// Clip cuts text to at most limit bytes of valid UTF-8.
func Clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
