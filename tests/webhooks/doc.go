// Package webhooks tests the inventory's webhooks from outside: real replicas send to
// receivers that verify each message with the Standard Webhooks library.
package webhooks
