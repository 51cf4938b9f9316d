// Package views renders Heddle's pages.
package views

//go:generate go tool templ generate -log-level warn
