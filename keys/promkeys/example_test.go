package promkeys_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/promkeys"
)

func ExampleNewCollector() {
	ctx := context.Background()
	generator, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: keys.Static(7)})
	if err != nil {
		log.Fatal(err)
	}
	defer generator.Close()

	metrics := prometheus.NewRegistry()
	metrics.MustRegister(promkeys.NewCollector(generator))

	_, _ = generator.Next(ctx)
	families, _ := metrics.Gather()
	for _, f := range families {
		if f.GetName() == "keywright_keys_issued_total" {
			fmt.Println(f.GetName(), f.GetMetric()[0].GetCounter().GetValue())
		}
	}
	// Output: keywright_keys_issued_total 1
}
