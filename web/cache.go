package web

import (
	"context"
	"strconv"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// cache keeps the latest version of what is slow to read. Requests that miss together share one load.
type cache[T any] struct {
	entries *lru.Cache[string, versioned[T]]
	loads   singleflight.Group
}

type versioned[T any] struct {
	version int
	value   T
}

func newCache[T any](size int) *cache[T] {
	entries, _ := lru.New[string, versioned[T]](size) // fails only for a size below 1
	return &cache[T]{entries: entries}
}

func (c *cache[T]) get(ctx context.Context, key string, version int, load func(context.Context) (T, error)) (T, error) {
	if entry, ok := c.entries.Get(key); ok && entry.version >= version {
		return entry.value, nil
	}
	loaded, err, _ := c.loads.Do(key+"@"+strconv.Itoa(version), func() (any, error) {
		value, err := load(context.WithoutCancel(ctx)) // the others wait even if this client leaves
		if err == nil {
			c.entries.Add(key, versioned[T]{version, value})
		}
		return value, err
	})
	value, _ := loaded.(T)
	return value, err
}
