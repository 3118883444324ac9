package recipes

import (
	"context"
	"errors"
	"strings"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/keywright/keywright/internal/test/integration/recipes/ent"
	"github.com/keywright/keywright/internal/test/integration/recipes/ent/invoice"
	"github.com/keywright/keywright/internal/test/integration/recipes/ent/order"
	"github.com/keywright/keywright/internal/test/integration/recipes/model"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func assignID[K ~int64](gen keys.Generator[sqltypes.Snowflake]) ent.Hook {
	type row interface {
		ID() (K, bool)
		SetID(K)
	}
	return func(next ent.Mutator) ent.Mutator {
		return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
			if _, set := m.(row).ID(); !set && m.Op().Is(ent.OpCreate) {
				id, err := gen.Next(ctx)
				if err != nil {
					return nil, err
				}
				m.(row).SetID(K(id))
			}
			return next.Mutate(ctx, m)
		})
	}
}

func TestEnt(t *testing.T) {
	engines := []testdb.Engine{testdb.SQLite.With("sqlite", "_pragma=foreign_keys(1)"), testdb.MySQL, testdb.MariaDB, testdb.Postgres}
	dialects := map[string]string{"sqlite": dialect.SQLite, "mysql": dialect.MySQL, "mariadb": dialect.MySQL, "postgres": dialect.Postgres}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		ctx := t.Context()
		client := ent.NewClient(ent.Driver(entsql.OpenDB(dialects[e.Name], e.Open(t))))
		must(t, client.Schema.Create(ctx))
		if row, err := client.Order.Create().Save(ctx); err == nil {
			t.Fatalf("without the hook, the database made the key %v", row.ID)
		}

		gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(7)})
		must(t, err)
		defer gen.Close()
		client.Order.Use(assignID[sqltypes.Snowflake](gen))
		client.Invoice.Use(assignID[model.InvoiceID](gen))

		t.Run("CreateBulk returns the stored keys", func(t *testing.T) { entCreatesInBulk(t, client) })
		t.Run("edges", func(t *testing.T) { entFollowsEdges(t, client) })
		t.Run("a second migration changes nothing", func(t *testing.T) {
			var changes strings.Builder
			must(t, client.Schema.WriteTo(ctx, &changes))
			equal(t, strings.Contains(changes.String(), "TABLE"), false)
		})

		must(t, gen.Close())
		if _, err := client.Order.Create().Save(ctx); !errors.Is(err, keys.ErrClosed) {
			t.Errorf("a create with a closed generator gives error %v", err)
		}
	})
}

func entCreatesInBulk(t *testing.T, client *ent.Client) {
	ctx := t.Context()
	orders, err := client.Order.CreateBulk(client.Order.Create(), client.Order.Create(), client.Order.Create().SetID(snowflake)).Save(ctx)
	must(t, err)
	equal(t, []sqltypes.Snowflake{orders[0].ID, orders[1].ID, orders[2].ID}, client.Order.Query().Order(ent.Asc("id")).IDsX(ctx))
	equal(t, orders[2].ID, snowflake)

	invoices, err := client.Invoice.CreateBulk(client.Invoice.Create(), client.Invoice.Create()).Save(ctx)
	must(t, err)
	equal(t, []model.InvoiceID{invoices[0].ID, invoices[1].ID}, client.Invoice.Query().Order(ent.Asc("id")).IDsX(ctx))

	customers, err := client.Customer.MapCreateBulk([]int{0, 1}, func(c *ent.CustomerCreate, _ int) { c.SetTraceID(plainUUIDText.key) }).Save(ctx)
	must(t, err)
	equal(t, []sqltypes.UUID{customers[0].ID, customers[1].ID}, client.Customer.Query().Order(ent.Asc("id")).IDsX(ctx))

	stores, err := client.Store.CreateBulk(client.Store.Create(), client.Store.Create()).Save(ctx)
	must(t, err)
	equal(t, []model.StoreID{stores[0].ID, stores[1].ID}, client.Store.Query().Order(ent.Asc("id")).IDsX(ctx))
}

func entFollowsEdges(t *testing.T, client *ent.Client) {
	ctx := t.Context()
	customer := client.Customer.Create().SetTraceID(plainUUIDText.key).SaveX(ctx)
	store := client.Store.Create().SaveX(ctx)
	parent := client.Order.Create().SaveX(ctx)
	child := client.Order.Create().SetParent(parent).SetCustomer(customer).SaveX(ctx)
	bill := client.Invoice.Create().AddOrders(parent, child).SetStore(store).SetCouponID(typedUUIDText.key).SaveX(ctx)

	found := client.Invoice.Query().Where(invoice.ID(bill.ID), invoice.CouponID(typedUUIDText.key)).WithStore().
		WithOrders(func(q *ent.OrderQuery) { q.Order(ent.Asc("id")).WithCustomer().WithChildren().WithInvoices() }).OnlyX(ctx)
	equal(t, found.CouponID, &typedUUIDText.key)
	equal(t, found.Edges.Store.ID, store.ID)
	equal(t, len(found.Edges.Orders), 2)

	first, second := found.Edges.Orders[0], found.Edges.Orders[1]
	equal(t, first.ParentID, nil)
	equal(t, first.CustomerID, nil)
	equal(t, first.Edges.Children[0].ID, child.ID)
	equal(t, second.ParentID, &parent.ID)
	equal(t, second.Edges.Customer.ID, customer.ID)
	equal(t, second.Edges.Customer.TraceID, plainUUIDText.key)
	equal(t, second.Edges.Invoices[0].ID, bill.ID)

	equal(t, client.Order.UpdateOneID(child.ID).ClearParent().SaveX(ctx).ParentID, nil)
	equal(t, client.Order.Delete().Where(order.IDIn(parent.ID, child.ID), order.ParentIDIsNil()).ExecX(ctx), 2)
}
