package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/lockstock/lockstock/internal/mysqlconn"
)

// The numbers of the server's errors.
const (
	recordChanged          = 1020 // MariaDB's snapshot isolation
	diskFull               = 1021
	tooManyConnections     = 1040
	accessDenied           = 1045
	nodeNotReady           = 1047 // Galera's, while it joins or has no quorum
	nullInColumn           = 1048
	shuttingDown           = 1053
	duplicateEntry         = 1062
	tableFull              = 1114
	noThread               = 1135
	tooManyUserConnections = 1203
	lockWaitTimeout        = 1205
	deadlock               = 1213
	userLimitReached       = 1226
	interrupted            = 1317
	noDefaultValue         = 1364
	connectionKilled       = 1927
	offlineMode            = 3032
	checkViolated          = 3819
)

// passing reports whether an error is that of a server that is down, starting, full or
// busy. A refused login or certificate is not: waiting would only hide it. The driver
// reports a read-only server as a bad connection.
func passing(err error) bool {
	switch mysqlconn.Number(err) {
	case tooManyConnections, tooManyUserConnections, userLimitReached, noThread,
		nodeNotReady, shuttingDown, offlineMode, interrupted, connectionKilled, lockWaitTimeout, deadlock:
		return true
	}
	e, ok := errors.AsType[*net.OpError](err)
	return ok && e.Op == "dial" || errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, context.DeadlineExceeded)
}

// rejections are the classes of SQLSTATE for a bad value, a broken constraint and a trigger's refusal.
var rejections = []string{"22", "23", "45"}

func classifyMySQL(err error) error {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	switch n := e.Number; {
	case n == duplicateEntry:
		return ErrDuplicate
	case n == nullInColumn && strings.Contains(e.Message, "revision"), n == deadlock, n == recordChanged:
		return ErrConflict
	case n == lockWaitTimeout:
		return ErrBusy
	case n == diskFull, n == tableFull:
		return ErrDiskFull
	case n == checkViolated, n == noDefaultValue, slices.Contains(rejections, string(e.SQLState[:2])):
		return ErrRejected
	}
	return nil
}

// stoppedShort reports whether an error shows that a run of statements did not get through its
// COMMIT. The server stops at the first that fails. The driver calls a connection bad only if it
// sent nothing, or if the server is read-only.
func stoppedShort(err error) bool {
	const unknownOrForbidden = "42" // the class of SQLSTATE for a table or column that is missing, or is not ours to write
	e, fromServer := errors.AsType[*mysql.MySQLError](err)
	return errors.Is(err, driver.ErrBadConn) || fromServer && (classifyMySQL(e) != nil || string(e.SQLState[:2]) == unknownOrForbidden)
}
