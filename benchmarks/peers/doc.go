// Package peers holds Go benchmarks of Keywright beside the libraries that one
// would pick instead. scripts/compare runs them and prints the ratios.
package peers
