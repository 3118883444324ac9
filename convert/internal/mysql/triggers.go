package mysql

import (
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

// A trigger is a trigger, with the settings under which it was made. Its text
// is in its own character set.
type trigger struct {
	name, timing, event string
	// account is the definer as user@host, and definer is its DEFINER clause.
	account, definer string
	// header runs from TRIGGER to FOR EACH ROW. It is empty if the text could not be read.
	header string
	// body starts with the space that follows the header.
	body                     string
	mode, charset, collation string
	databaseCollation        string
}

var triggerText, triggerHeader = func() (whole, header *regexp.Regexp) {
	const (
		gap       = `(?:\s|/\*[^!M*](?:[^*]|\*+[^*/])*\*+/|(?:-- |#)[^\n]*\n)*`
		word      = "(?:`(?:[^`]|``)*`" + `|"(?:[^"]|"")*"|(?-i:[\w$\x{80}-\x{10FFFF}]+))` // folding the case of that range would slow each start by 20 ms
		qualified = word + `(?:\s*\.\s*` + word + `)?`
	)
	text := strings.Join([]string{"TRIGGER", `(?:IF\s+NOT\s+EXISTS)?`, qualified, "(?:BEFORE|AFTER)", "(?:INSERT|UPDATE|DELETE)",
		"ON", qualified, "FOR", "EACH", "ROW"}, gap)
	return regexp.MustCompile(`(?is)^CREATE\s+(DEFINER=` + word + `(?:@` + word + `)?)\s+(` + text + `)(.*)$`),
		regexp.MustCompile(`(?is)^` + text + `$`)
}()

// readTriggers returns a table's triggers, in the order in which they fire.
func (*converter) readTriggers(ctx context.Context, s *recipe.Session, table string) ([]trigger, error) {
	rows, err := server.Rows(ctx, s, "SELECT trigger_name, action_timing, event_manipulation, definer"+
		server.TriggersOf+server.HexText(table)+" ORDER BY 2, 3, action_order")
	if len(rows) == 0 || err != nil {
		return nil, err
	}
	var triggers []trigger
	for _, row := range rows {
		shown, err := server.Rows(ctx, s, "SHOW CREATE TRIGGER "+quote(row[0]))
		if err != nil {
			return nil, err
		}
		g := trigger{name: row[0], timing: row[1], event: row[2], account: row[3],
			mode: shown[0][1], charset: shown[0][3], collation: shown[0][4], databaseCollation: shown[0][5]}
		if match := triggerText.FindStringSubmatch(shown[0][2]); match != nil {
			// MySQL keeps the semicolon of a trigger that came in a packet with other statements.
			g.definer, g.header, g.body = match[1], match[2], strings.TrimSuffix(match[3], ";")
		}
		triggers = append(triggers, g)
	}
	return triggers, nil
}

func (g trigger) standIn() string { return recipe.OwnName("trigger", g.name) }

// settings returns the statement that must precede a CREATE TRIGGER like this one.
func (g trigger) settings() string {
	return fmt.Sprintf("SET sql_mode = '%s', character_set_client = '%s', collation_connection = '%s'", g.mode, g.charset, g.collation)
}

// The stand-in has the real header in a comment, and the real body between these
// two marks. The real trigger is made again from them.
const (
	bodyStart = "/* body */"
	bodyEnd   = "\n; END IF; END IF; END"
)

var standInText = regexp.MustCompile(`(?s)^\s*BEGIN /\* ([[:xdigit:]]+) \*/.*?` +
	regexp.QuoteMeta(bodyStart) + `(.*)` + regexp.QuoteMeta(bodyEnd) + `\s*$`)

// createStandIn returns the trigger for the copy that does this one's work after
// the swap. It does nothing for a write that is only a copy. It also does nothing
// once the real trigger is on its table, so that the two never both fire.
func (g trigger) createStandIn(t *member) []string {
	return []string{g.settings(), fmt.Sprintf("CREATE %s TRIGGER %s %s %s ON %s FOR EACH ROW BEGIN /* %x */\n"+
		"IF COALESCE(%s, '-') NOT IN ('always', CONCAT(NOW(6))) THEN\n"+
		"IF (SELECT COUNT(*)%s%s AND trigger_name IN (%s, %s)) < 2 THEN %s%s%s",
		g.definer, quote(g.standIn()), g.timing, g.event, quote(t.Copy), g.header,
		server.CopyingVariable, server.TriggersOf, server.HexText(t.Name), server.HexText(g.name), server.HexText(g.standIn()), bodyStart, g.body, bodyEnd)}
}

// realText returns the header and the body of the trigger that g stands in for.
func (g trigger) realText() (header, body string, ok bool) {
	match := standInText.FindStringSubmatch(g.body)
	if match == nil {
		return "", "", false
	}
	text, err := hex.DecodeString(match[1])
	return string(text), match[2], err == nil && triggerHeader.Match(text)
}

// createReal returns the real trigger that g stands in for, to fire right after g.
func (g trigger) createReal() ([]string, error) {
	if header, body, ok := g.realText(); ok {
		return []string{g.settings(), fmt.Sprintf("CREATE %s %s FOLLOWS %s%s", g.definer, header, quote(g.name), body)}, nil
	}
	return nil, fmt.Errorf("the trigger %s has been changed, so the one that it stands in for cannot be made again", g.name)
}

func (f *family) standInTask(t *member) recipe.Task {
	step := recipe.Task{Phase: recipe.Swap, Title: "Give the copy of " + t.Name + " its triggers, idle until the swap"}
	for _, g := range t.triggers {
		step.SQL = append(step.SQL, g.createStandIn(t)...)
	}
	step.Run = func(ctx context.Context, s *recipe.Session) error {
		return f.Ensure(ctx, s, func() ([]string, error) {
			have, err := server.TriggerNames(ctx, s, t.Copy)
			var missing []string
			for _, g := range t.triggers {
				if !slices.Contains(have, g.standIn()) {
					missing = append(missing, g.createStandIn(t)...)
				}
			}
			return missing, err
		})
	}
	return step
}

// block matches a stand-in whose real body is a block.
var block = regexp.MustCompile(regexp.QuoteMeta(bodyStart) + `\s*(?i:BEGIN)\s`)

// restoreTriggers replaces each stand-in on a table with the real trigger.
//
// On MySQL a transaction sees the catalog as of its snapshot, so a stand-in could
// overlook a real trigger that is newer. The lock and the one packet keep the
// application from ever meeting both. After a crash of the server it may, but then
// no snapshot is older than they are.
//
// A body that is no block has to end its packet, or MySQL would store the
// semicolon that follows as a part of it.
func (r *converter) restoreTriggers(ctx context.Context, s *recipe.Session, table string) error {
	return r.UnderLock(ctx, s, []string{table}, func() error {
		triggers, err := r.readTriggers(ctx, s, table)
		if err != nil {
			return err
		}
		for _, g := range triggers {
			name := realName(s.Journal, triggerNote, g.name)
			if name == g.name {
				continue
			}
			var create []string
			if !slices.ContainsFunc(triggers, func(other trigger) bool { return other.name == name }) {
				if create, err = g.createReal(); err != nil {
					return err
				}
			}
			drop := "DROP TRIGGER " + quote(g.name)
			if r.mariaDB || block.MatchString(g.body) {
				err = r.Together(ctx, s, append(create, drop)...)
			} else if err = r.Together(ctx, s, create...); err == nil {
				err = s.Send(ctx, drop)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
