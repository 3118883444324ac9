package keys

import "context"

// A Generator makes keys of type K. It is safe for concurrent use.
//
// The context bounds waiting. A generator that need not wait may ignore it.
type Generator[K any] interface {
	// Next returns a new key.
	Next(ctx context.Context) (K, error)
	// Fill sets every element of dst to a new key, at less cost than as many
	// calls to Next. After an error, use none of dst.
	Fill(ctx context.Context, dst []K) error
}
