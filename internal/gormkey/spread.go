package gormkey

// Given one binary key as a condition, GORM calls its Value method, sees a
// slice, and spreads it into a list: id IN (1,162,173,…). MySQL compares a
// binary column with those as a number, and nearly every key then equals 0.

// AreBytes reports whether there are values, and each is a byte.
func AreBytes(values []any) bool {
	for _, v := range values {
		if _, ok := v.(byte); !ok {
			return false
		}
	}
	return len(values) > 0
}

// JoinBytes returns values for which [AreBytes] is true as a slice of bytes.
func JoinBytes(values []any) []byte {
	b := make([]byte, len(values))
	for i, v := range values {
		b[i], _ = v.(byte)
	}
	return b
}
