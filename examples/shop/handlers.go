package main

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"gorm.io/gorm"

	"github.com/keywright/keywright/keys/opaque"
	"github.com/keywright/keywright/keys/promkeys"
	"github.com/keywright/keywright/keys/sequence"
)

// Clients see public IDs, and never a key.
type (
	customerJSON struct {
		ID     string      `json:"id"`
		Name   string      `json:"name"`
		Orders []orderJSON `json:"orders,omitempty"`
	}
	orderJSON struct {
		ID       string `json:"id"`
		Customer string `json:"customer"`
		Invoice  int64  `json:"invoice"`
		Item     string `json:"item"`
	}
)

var errBadBody = errors.New(`send JSON with a customer's "name" or an order's "item"`)

func (s *shop) routes() http.Handler {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(promkeys.NewCollector(s.plugin.Snowflake()))

	mux := http.NewServeMux()
	mux.Handle("POST /customers", answer(http.StatusCreated, s.postCustomer))
	mux.Handle("GET /customers/{id}", answer(http.StatusOK, s.getCustomer))
	mux.Handle("POST /customers/{id}/orders", answer(http.StatusCreated, s.postOrder))
	mux.Handle("GET /orders/{id}", answer(http.StatusOK, s.getOrder))
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, r *http.Request) {
		if err := errors.Join(s.plugin.Snowflake().Health(), s.pool.PingContext(r.Context())); err != nil {
			slog.Warn("not ready", "error", err)
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})
	return mux
}

func (s *shop) postCustomer(r *http.Request) (body customerJSON, err error) {
	if json.NewDecoder(io.LimitReader(r.Body, 4096)).Decode(&body) != nil || body.Name == "" {
		return body, errBadBody
	}
	customer := Customer{Name: body.Name}
	err = s.db.WithContext(r.Context()).Create(&customer).Error
	return s.showCustomer(customer), err
}

func (s *shop) getCustomer(r *http.Request) (customerJSON, error) {
	id, err := s.customerIDs.Decode(r.PathValue("id"))
	if err != nil {
		return customerJSON{}, err
	}
	var customer Customer
	oldestFirst := func(db *gorm.DB) *gorm.DB { return db.Order("id") }
	err = s.db.WithContext(r.Context()).Preload("Orders", oldestFirst).First(&customer, id).Error
	return s.showCustomer(customer), err
}

func (s *shop) postOrder(r *http.Request) (body orderJSON, err error) {
	id, err := s.customerIDs.Decode(r.PathValue("id"))
	if err != nil {
		return body, err
	}
	if json.NewDecoder(io.LimitReader(r.Body, 4096)).Decode(&body) != nil || body.Item == "" {
		return body, errBadBody
	}
	if err := s.db.WithContext(r.Context()).First(&Customer{}, id).Error; err != nil {
		return body, err
	}
	order, err := s.placeOrder(r.Context(), Order{CustomerID: id, Item: body.Item}, r.Header.Get("Idempotency-Key"))
	return s.showOrder(order), err
}

func (s *shop) getOrder(r *http.Request) (orderJSON, error) {
	id, err := s.orderIDs.Decode(r.PathValue("id"))
	if err != nil {
		return orderJSON{}, err
	}
	var order Order
	err = s.db.WithContext(r.Context()).First(&order, id).Error
	return s.showOrder(order), err
}

func (s *shop) showCustomer(c Customer) customerJSON {
	shown := customerJSON{ID: s.customerIDs.Encode(c.ID), Name: c.Name}
	for _, order := range c.Orders {
		shown.Orders = append(shown.Orders, s.showOrder(order))
	}
	return shown
}

func (s *shop) showOrder(o Order) orderJSON {
	return orderJSON{ID: s.orderIDs.Encode(o.ID), Customer: s.customerIDs.Encode(o.CustomerID), Invoice: o.Invoice, Item: o.Item}
}

// answer sends a handler's result as JSON, or its error as a status.
func answer[T any](status int, handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch body, err := handle(r); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
		case errors.Is(err, opaque.ErrInvalid), errors.Is(err, gorm.ErrRecordNotFound):
			http.NotFound(w, r)
		case errors.Is(err, sequence.ErrInvalidName):
			http.Error(w, "the Idempotency-Key is too long", http.StatusBadRequest)
		case errors.Is(err, errBadBody), errors.Is(err, errKeyReused):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			slog.Error("request failed", "route", r.Pattern, "error", err)
			http.Error(w, "try again later", http.StatusInternalServerError)
		}
	}
}
