package inventoryclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
)

// list yields every item of a list, a page at a time. An error is the last thing
// that it yields. Filters that are empty are left out.
func list[T any](ctx context.Context, c *Client, path, plural string, filters url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query := url.Values{"limit": {"500"}}
		maps.Copy(query, filters)
		maps.DeleteFunc(query, func(_ string, values []string) bool { return slices.Equal(values, []string{""}) })
		for {
			items, next, err := page[T](ctx, c, path+"?"+query.Encode(), plural)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if query.Set("cursor", next); next == "" {
				return
			}
		}
	}
}

func page[T any](ctx context.Context, c *Client, path, plural string) (items []T, next string, err error) {
	fields, err := get[map[string]json.RawMessage](ctx, c, path)
	if err != nil {
		return nil, "", err
	}
	if cursor, ok := (*fields)["next_cursor"]; ok {
		err = json.Unmarshal(cursor, &next)
	}
	if err = errors.Join(err, json.Unmarshal((*fields)[plural], &items)); err != nil {
		return nil, "", fmt.Errorf("inventory: reading a page of %s: %w", plural, err)
	}
	return items, next, nil
}
