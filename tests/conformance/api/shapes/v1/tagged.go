//go:build !never && (go1.20 || never)

package v1

// Tagged is from the file whose constraint holds.
type Tagged string
