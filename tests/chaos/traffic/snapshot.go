package traffic

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/tests/check"
)

// An order has items. A claim or a booking has one unit of one resource.
const selectRecords = `
	SELECT id, user_id, status, items, '', '', '' FROM orders WHERE user_id LIKE ?
	UNION ALL SELECT id, user_id, status, '[]', CONCAT('coupon/', coupon_id), '', '' FROM claims WHERE user_id LIKE ?
	UNION ALL SELECT id, user_id, status, '[]', CONCAT('calendar/', calendar_id), slot_id, %s FROM bookings WHERE user_id LIKE ?`

// snapshot reads the tables themselves, so that it depends on none of the service's code.
func (s *sale) snapshot(ctx context.Context, h *check.History) error {
	tx, err := s.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It only read.

	users := s.prefix + "%"
	outcome := "COALESCE(outcome, '')"
	if s.Released { // which has no such column
		outcome = "''"
	}
	if h.Records, err = query(ctx, tx, scanRecord, fmt.Sprintf(selectRecords, outcome), users, users, users); err != nil {
		return err
	}
	h.Resources = nil
	for _, res := range s.resources {
		if err := readResource(ctx, tx, &res); err != nil {
			return err
		}
		if res.IsCalendar() { // which stores no stock
			res.Stock = res.Opening - res.Held - res.Sold
		}
		h.Resources = append(h.Resources, res)
	}
	return nil
}

func readResource(ctx context.Context, tx *sql.Tx, res *check.Resource) error {
	err := tx.QueryRowContext(ctx, "SELECT stock, held, sold, version FROM resources WHERE name = ?", res.Name).Scan(&res.Stock, &res.Held, &res.Sold, &res.Version)
	if err != nil {
		return err
	}
	res.Ledger, err = query(ctx, tx, func(rows *sql.Rows, e *check.Entry) error { return rows.Scan(&e.Version, &e.Fence) },
		"SELECT version, fence FROM ledger WHERE resource = ? ORDER BY version", res.Name)
	if err != nil {
		return err
	}
	res.Takeovers, err = query(ctx, tx, func(rows *sql.Rows, t *check.Takeover) error { return rows.Scan(&t.AfterVersion, &t.Fence) },
		"SELECT after_version, new_fence FROM takeovers WHERE resource = ? ORDER BY revision", res.Name)
	return err
}

func scanRecord(rows *sql.Rows, record *check.Record) error {
	var status, items, resource string
	var lines []inventoryclient.Item
	if err := rows.Scan(&record.ID, &record.User, &status, &items, &resource, &record.Slot, &record.Attendance); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(items), &lines); err != nil {
		return err
	}
	record.Status = statuses[status]
	record.Units, record.Returned, record.WrittenOff = check.Units{}, check.Units{}, check.Units{}
	for _, line := range lines {
		name := "product/" + line.ProductID
		record.Units[name] += line.Quantity
		if line.Restocked != 0 {
			record.Returned[name] += line.Restocked
		}
		if line.Returned != line.Restocked {
			record.WrittenOff[name] += line.Returned - line.Restocked
		}
	}
	if resource != "" {
		record.Units[resource] = 1
	}
	return nil
}

func query[T any](ctx context.Context, tx *sql.Tx, scan func(*sql.Rows, *T) error, statement string, args ...any) ([]T, error) {
	rows, err := tx.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for err == nil && rows.Next() {
		var item T
		err = scan(rows, &item)
		all = append(all, item)
	}
	return all, errors.Join(err, rows.Err())
}
