package views

import "github.com/alecthomas/chroma/v2"

// cLexer stands in for chroma's own, since importing that registers every language as the program
// starts, and adds a third to the time of a small `heddle check`.
var cLexer = chroma.MustNewLexer(&chroma.Config{Name: "C"}, func() chroma.Rules {
	return chroma.Rules{"root": {
		{Pattern: `//.*|/\*[\s\S]*?(?:\*/|\z)`, Type: chroma.Comment},
		{Pattern: `(#[ \t]*include[ \t]*)(<.*?>)`, Type: chroma.ByGroups(chroma.CommentPreproc, chroma.CommentPreprocFile)},
		{Pattern: `#[ \t]*\w*`, Type: chroma.CommentPreproc},
		{Pattern: `"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'`, Type: chroma.LiteralString},
		{Pattern: `\.?\d(?:[eEpP][+-]|[\w.])*`, Type: chroma.LiteralNumber},
		{Pattern: `(?:void|char|short|int|long|float|double|signed|unsigned|bool|_Bool|atomic_(?:u?int|u?long|bool|flag)|\w+_t)\b`, Type: chroma.KeywordType},
		{Pattern: `(?:auto|break|case|const|continue|default|do|else|enum|extern|for|goto|if|inline|register|restrict|return|sizeof|` +
			`static|struct|switch|typedef|union|volatile|while|true|false|thread_local|_[A-Z][a-z_]+)\b`, Type: chroma.Keyword},
		{Pattern: `\w+(?=[ \t]*\()`, Type: chroma.NameFunction},
		{Pattern: `\w+|\s+|.`, Type: chroma.Text},
	}}
})
