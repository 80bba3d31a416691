package store

import "database/sql"

// DB returns the store's own connections, with their session settings.
func DB(s *Store) *sql.DB { return s.writer }

// Readers returns the connections that reads share.
func Readers(s *Store) *sql.DB { return s.reader }
