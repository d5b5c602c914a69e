//go:build never

package v1

// Tagged is from the file for the tag "never".
type Tagged bool
