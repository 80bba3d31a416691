package store

import (
	"crypto/tls"

	"github.com/lockstock/lockstock/internal/doctor"
)

// CheckMySQL returns the doctor's check of the server that [OpenMySQL] would open. It
// connects as the store does, and migrates nothing.
func CheckMySQL(dsn string, secure *tls.Config) (doctor.Check, error) {
	cfg, err := mysqlConfig(dsn, secure)
	if err != nil {
		return doctor.Check{}, err
	}
	return doctor.MySQL(cfg), nil
}
