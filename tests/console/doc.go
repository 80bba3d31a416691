// Package console drives the inventory's console in headless Chromium.
package console
