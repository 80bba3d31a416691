// Package doctor runs both programs' doctor, and serve with and without --strict-stores,
// against real servers that are set well and badly.
package doctor
