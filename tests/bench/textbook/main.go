// Command textbook is the benchmarks' baseline: an order service with no lock, and
// no code of Lockstock's. An order is one transaction, of an INSERT under a unique
// idempotency key and a conditional UPDATE. It has no ledger, limits, holds, metrics
// or log, and only the routes that `inventory load` calls.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"log"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-sql-driver/mysql"
)

var tables = []string{
	`CREATE TABLE IF NOT EXISTS products (id VARBINARY(128) PRIMARY KEY, stock BIGINT NOT NULL, sold BIGINT NOT NULL)`,
	`CREATE TABLE IF NOT EXISTS orders (
		id BIGINT AUTO_INCREMENT PRIMARY KEY, idempotency_key VARBINARY(255) NOT NULL UNIQUE,
		user_id VARBINARY(128) NOT NULL, product_id VARBINARY(128) NOT NULL, quantity BIGINT NOT NULL)`,
}

func main() {
	listen := flag.String("listen", "", "`address` to serve on")
	dsn := flag.String("dsn", "", "MySQL's DSN, without parameters")
	pool := flag.Int("pool", 16, "connections to MySQL")
	flag.Parse()
	if *listen == "" || *dsn == "" {
		log.Fatal("-listen and -dsn are required")
	}
	debug.SetGCPercent(400) // as the inventory does
	db, err := open(context.Background(), *dsn, *pool)
	if err != nil {
		log.Fatal(err)
	}

	gin.SetMode(gin.ReleaseMode)
	router, s := gin.New(), shop{db}
	router.GET("/healthz", func(*gin.Context) {})
	router.POST("/v1/products", s.createProduct)
	router.GET("/v1/products", s.listProducts)
	router.POST("/v1/orders", s.placeOrder)
	log.Fatal(router.Run(*listen))
}

// open fills the pool, so that no order pays for a connection.
func open(ctx context.Context, dsn string, pool int) (*sql.DB, error) {
	db, err := sql.Open("mysql", dsn+"?interpolateParams=true")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(pool)
	db.SetMaxIdleConns(pool)
	for _, table := range tables {
		if _, err := db.ExecContext(ctx, table); err != nil {
			return nil, err
		}
	}
	for range pool {
		conn, err := db.Conn(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
	}
	return db, nil
}

// A shop passes no context to MySQL, for watching one costs time.
type shop struct{ db *sql.DB }

type product struct {
	ID    string `json:"id"`
	Stock int64  `json:"stock"`
	Sold  int64  `json:"sold"`
}

type order struct {
	UserID string `json:"user_id"`
	Items  [1]struct {
		ProductID string `json:"product_id"`
		Quantity  int64  `json:"quantity"`
	} `json:"items"`
}

var errSoldOut = errors.New("sold out")

func answer(c *gin.Context, status int, body any, err error) {
	switch {
	case errors.Is(err, errSoldOut):
		c.JSON(http.StatusConflict, gin.H{"code": "sold_out"})
	case err != nil:
		c.JSON(http.StatusServiceUnavailable, gin.H{"code": "unavailable", "detail": err.Error()})
	default:
		c.JSON(status, body)
	}
}

func (s shop) createProduct(c *gin.Context) {
	var p product
	if c.BindJSON(&p) == nil {
		_, err := s.db.Exec("INSERT INTO products VALUES (?, ?, 0)", p.ID, p.Stock)
		answer(c, http.StatusCreated, p, err)
	}
}

func (s shop) listProducts(c *gin.Context) {
	products, err := s.products(c.QueryArray("id"))
	answer(c, http.StatusOK, gin.H{"products": products}, err)
}

func (s shop) products(ids []string) (products []product, err error) {
	var args []any
	for _, id := range ids {
		args = append(args, id)
	}
	rows, err := s.db.Query("SELECT id, stock, sold FROM products WHERE id IN (''"+strings.Repeat(", ?", len(ids))+") ORDER BY id", args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var p product
		if err := rows.Scan(&p.ID, &p.Stock, &p.Sold); err != nil {
			return nil, err
		}
		products = append(products, p)
	}
	return products, rows.Err()
}

func (s shop) placeOrder(c *gin.Context) {
	var o order
	if key := c.GetHeader("Idempotency-Key"); c.BindJSON(&o) == nil {
		answer(c, http.StatusCreated, gin.H{"id": key, "status": "confirmed"}, s.sell(key, o))
	}
}

// sell inserts first, so that the product's row is locked only for the commit.
func (s shop) sell(key string, o order) error {
	const duplicateKey = 1062
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // too late, after a commit

	item := o.Items[0]
	_, err = tx.Exec("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?)", key, o.UserID, item.ProductID, item.Quantity)
	if errors.Is(err, &mysql.MySQLError{Number: duplicateKey}) {
		return nil // a retry
	} else if err != nil {
		return err
	}
	updated, err := tx.Exec("UPDATE products SET stock = stock - ?, sold = sold + ? WHERE id = ? AND stock >= ?",
		item.Quantity, item.Quantity, item.ProductID, item.Quantity)
	if err != nil {
		return err
	}
	if n, _ := updated.RowsAffected(); n == 0 { // which never fails with this driver
		return errSoldOut
	}
	return tx.Commit()
}
