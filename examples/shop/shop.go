package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/sqltypes"
)

var errKeyReused = errors.New("this Idempotency-Key was used for another order")

type shop struct {
	db       *gorm.DB
	pool     *sql.DB
	plugin   *gormplugin.Plugin
	invoices *sequence.Gapless
	requests *sequence.Idempotent[sqltypes.Snowflake]
}

func openShop(ctx context.Context, database gorm.Dialector) (s *shop, err error) {
	s = &shop{plugin: gormplugin.New(gormplugin.Config{Lease: true, Logger: slog.Default()})}
	if s.db, err = gorm.Open(database, &gorm.Config{TranslateError: true, Logger: logger.Discard}); err != nil {
		return nil, err
	}
	if s.pool, err = s.db.DB(); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *shop) prepare(ctx context.Context) (err error) {
	// This creates Keywright's tables and leases a node. Keys are unique among
	// all replicas that lease from this one database.
	db := s.db.WithContext(ctx)
	if err := db.Use(s.plugin); err != nil {
		return err
	}
	// AutoMigrate takes no lock: on an empty database, start one replica first.
	if err := db.AutoMigrate(&Customer{}, &Order{}); err != nil {
		return err
	}
	// The plugin would find a table that does not suit its keys at the first request. This finds it now.
	if err := s.plugin.Check(db, &Customer{}, &Order{}); err != nil {
		return err
	}
	if s.invoices, err = sequence.NewGapless(ctx, s.pool); err != nil {
		return err
	}
	s.requests, err = sequence.NewIdempotent(ctx, s.pool, s.plugin.Snowflake(), sequence.IdempotentConfig{Name: "orders"})
	return err
}

// close gives the node back while the database is still open.
func (s *shop) close() error { return errors.Join(s.plugin.Close(), s.pool.Close()) }

// placeOrder stores an order once, however often a request key is repeated.
// Without a request key, each call stores a new order.
func (s *shop) placeOrder(ctx context.Context, order Order, requestKey string) (_ Order, err error) {
	if requestKey != "" {
		// The customer's key goes in front, so two customers may use the same request
		// key. It is the raw key, since a token changes with the secret.
		id, err := s.requests.Key(ctx, order.CustomerID.Untyped().String()+requestKey)
		if err != nil {
			return Order{}, err
		}
		order.ID = sqltypes.SnowflakeOf[Order](id)
	}
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if order.Invoice, err = s.invoices.Next(ctx, sequence.TxOf(tx), "invoices"); err != nil {
			return err
		}
		return tx.Create(&order).Error
	})
	if !errors.Is(err, gorm.ErrDuplicatedKey) {
		return order, err
	}
	// This request was made before, so return the first order. The rollback has
	// given the new invoice number back.
	var first Order
	if err = s.db.WithContext(ctx).First(&first, order.ID).Error; err == nil && first.Item != order.Item {
		err = errKeyReused
	}
	return first, err
}

func (s *shop) pruneHourly(ctx context.Context) {
	for {
		if _, err := s.requests.Prune(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("could not prune request keys", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return
		}
	}
}
