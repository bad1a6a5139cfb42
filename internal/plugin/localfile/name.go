package localfile

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// printable replaces what a terminal would obey, and what would lead to another folder.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return '_'
		}
		return r
	}, strings.TrimSpace(strings.ToValidUTF8(name, "_")))
}

var (
	reservedCharacters = regexp.MustCompile(`[<>:"|?*]`)
	// riskyStart matches a hidden file such as .profile, a name that reads as a flag, and a device of Windows.
	riskyStart = regexp.MustCompile(`(?i)^([.-]|(con|prn|aux|nul|com\d|lpt\d) *(\.|$))`)
)

// SafeName turns a name that somebody else chose into that of an ordinary file, on any system.
func SafeName(name string) string {
	// Most file systems take 255 bytes, and Names may add a number.
	const maxStemBytes, maxExtensionBytes = 200, 32
	name = strings.TrimRight(reservedCharacters.ReplaceAllString(printable(name), "_"), ". ")
	switch {
	case name == "":
		return "file"
	case riskyStart.MatchString(name):
		name = "_" + name
	}
	extension := path.Ext(name)
	if len(extension) > maxExtensionBytes {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	return strings.ToValidUTF8(stem[:min(len(stem), maxStemBytes)], "") + extension
}

// Names gives out safe names that differ, also on a file system that ignores case and accents' forms.
type Names map[string]int

// Next returns the safe form of a name, with a number if that was given out before: shot.png, then shot-2.png.
func (taken Names) Next(name string) string {
	key := func(name string) string { return strings.ToLower(norm.NFC.String(name)) }
	wanted := SafeName(name)
	extension := path.Ext(wanted)
	for name = wanted; taken[key(name)] > 0; {
		taken[key(wanted)]++
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), taken[key(wanted)], extension)
	}
	taken[key(name)] = 1
	return name
}
