package auth

import "sync/atomic"

// A Keyring holds keys that can be replaced while a service runs. It is safe for concurrent
// use. The zero value has no keys, and nor has a nil one.
type Keyring struct{ keys atomic.Pointer[Keys] }

// Ring returns a new keyring that holds the keys.
func (keys Keys) Ring() *Keyring {
	r := new(Keyring)
	r.Replace(keys)
	return r
}

// Replace makes these the keys of every later request. With no keys it changes nothing,
// so a service that has had keys never comes to answer everyone.
func (r *Keyring) Replace(keys Keys) {
	if len(keys) > 0 {
		r.keys.Store(&keys)
	}
}

// Keys returns the keys that it holds now.
func (r *Keyring) Keys() Keys {
	if r == nil || r.keys.Load() == nil {
		return nil
	}
	return *r.keys.Load()
}
