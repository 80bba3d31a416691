package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

// millis is a time in a column of milliseconds, where NULL stands for none.
type millis time.Time

func (m millis) Value() (driver.Value, error) {
	return sql.NullInt64{Int64: time.Time(m).UnixMilli(), Valid: !time.Time(m).IsZero()}.Value()
}

func (m *millis) Scan(src any) error {
	var ms sql.NullInt64
	if err := ms.Scan(src); err != nil || !ms.Valid {
		return err
	}
	*m = millis(time.UnixMilli(ms.Int64).UTC())
	return nil
}

// optional is a string in a column where NULL stands for "".
type optional string

func (o optional) Value() (driver.Value, error) {
	return sql.NullString{String: string(o), Valid: o != ""}.Value()
}

func (o *optional) Scan(src any) error {
	var s sql.NullString
	err := s.Scan(src)
	*o = optional(s.String)
	return err
}

// A document is a value in a column of JSON text. NULL is read as JSON's null is.
type document[T any] struct{ value *T }

func asJSON[T any](value *T) document[T] { return document[T]{value} }

func (d document[T]) Value() (driver.Value, error) {
	text, err := format.Marshal(d.value)
	return string(text), err
}

func (d document[T]) Scan(src any) error {
	switch text := src.(type) {
	case nil:
		return nil
	case []byte:
		return unreadable(format.Unmarshal(text, d.value))
	case string:
		return unreadable(format.Unmarshal([]byte(text), d.value))
	}
	return fmt.Errorf("got %T, want JSON text", src)
}

// unreadable makes an error, unless it is nil, an [ErrUnreadable].
func unreadable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnreadable, err)
}
