package store

import "database/sql"

// DB returns the store's own connections, with their session settings.
func DB(s *Store) *sql.DB { return s.writer }

// Readers returns the connections that reads share.
func Readers(s *Store) *sql.DB { return s.readers }

// Pools returns all of the store's connections.
func Pools(s *Store) []*sql.DB { return []*sql.DB{s.writer, s.readers, s.pinger} }

// CursorAt returns the cursor of the page that begins after an id.
func CursorAt(id string) string {
	cursor, _ := cursorAt(id) // any string is JSON
	return cursor
}
