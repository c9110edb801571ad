package main

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

const notKnown = "-"

func printTable(out io.Writer, rows []*row) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(out, "No open transaction was seen.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	named := rows[0].Cluster != ""
	if named {
		fmt.Fprint(table, "CLUSTER\t")
	}
	fmt.Fprintln(table, "APPLICATION\tID\tCAUSE\tAGE\tPAUSE\tDEADLINE\tPARTITIONS\tWAITING GROUPS")
	for _, r := range rows {
		if named {
			fmt.Fprint(table, names(r.Cluster), "\t")
		}
		fmt.Fprintln(table, strings.Join([]string{
			names(r.Application), r.id(), string(r.Cause), r.age(), r.pause(), r.deadline(), r.partitions(), names(r.WaitingGroups...),
		}, "\t"))
	}
	return table.Flush()
}

var plainName = regexp.MustCompile(`^\w[\w.:/-]*$`)

// names quotes what a client chose, unless it is plain, so that no name can break the table or steer the terminal.
func names(all ...string) string {
	var shown []string
	for _, name := range all {
		if plainName.MatchString(name) {
			shown = append(shown, name)
		} else if name != "" {
			shown = append(shown, strconv.Quote(name))
		}
	}
	if len(shown) == 0 {
		return notKnown
	}
	return strings.Join(shown, ",")
}

func (r *row) id() string {
	if r.TransactionalID == "" && r.ProducerID != nil {
		return fmt.Sprintf("(producer %d)", *r.ProducerID)
	}
	return names(r.TransactionalID)
}

func wholeSeconds(seconds float64) string { return (time.Duration(seconds) * time.Second).String() }

func (r *row) age() string {
	if r.AtLeast {
		return wholeSeconds(r.Age) + "+"
	}
	return wholeSeconds(r.Age)
}

func (r *row) pause() string {
	switch {
	case r.Pause == nil:
		return notKnown
	case *r.Pause == 0:
		return "writing"
	default:
		return wholeSeconds(*r.Pause) + "+"
	}
}

func (r *row) deadline() string {
	if r.Deadline.IsZero() {
		return notKnown
	}
	return r.Deadline.Format(time.RFC3339)
}

// partitions is such as "clicks[0-3,7] orders[2]".
func (r *row) partitions() string {
	var text strings.Builder
	for n, p := range r.Partitions {
		sameTopic := func(m int) bool { return m >= 0 && m < len(r.Partitions) && r.Partitions[m].Topic == p.Topic }
		follows := sameTopic(n-1) && r.Partitions[n-1].Partition == p.Partition-1
		switch {
		case !sameTopic(n - 1):
			fmt.Fprintf(&text, " %s[%d", names(p.Topic), p.Partition)
		case !follows:
			fmt.Fprintf(&text, ",%d", p.Partition)
		case !sameTopic(n+1) || r.Partitions[n+1].Partition != p.Partition+1:
			fmt.Fprintf(&text, "-%d", p.Partition)
		}
		if !sameTopic(n + 1) {
			text.WriteString("]")
		}
	}
	if text.Len() == 0 {
		return notKnown
	}
	return text.String()[1:]
}
