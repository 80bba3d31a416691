package queue

import (
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// An entry is a command on the stream, as the script [add] wrote it.
type entry struct {
	inbox   string
	ticket  uint64
	due     time.Time
	request string
	actor   string // beside the request, in which a released worker would refuse it
	trace   traceContext
}

// entryOf takes what it cannot read to be long overdue, so that it is removed.
func entryOf(m redis.XMessage) entry {
	text := func(field string) string {
		value, _ := m.Values[field].(string)
		return value
	}
	ticket, _ := strconv.ParseUint(text("ticket"), 10, 64)
	due, _ := strconv.ParseInt(text("due"), 10, 64)
	return entry{
		inbox: text("inbox"), ticket: ticket, due: time.UnixMilli(due), request: text("request"), actor: text("actor"),
		trace: traceContext{text(parentField), text(stateField)},
	}
}
