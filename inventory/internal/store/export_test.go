package store

import "database/sql"

// DB returns the store's own connections, with their session settings.
func DB(s *Store) *sql.DB { return s.db }
