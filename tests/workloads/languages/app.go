// Right answer: main.main > main.cold > main.hot, and as much in a goroutine's main.worker > main.hot.
package main

import "time"

var sink uint32

//go:noinline
func hot() {
	for i := uint32(0); i < 1000000; i++ {
		sink = sink*31 + i
	}
}

// GCC would give the unlikely part of main() this name.
//
//go:noinline
func cold() {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		hot()
	}
}

//go:noinline
func worker(done chan bool) {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		hot()
	}
	done <- true
}

func main() {
	done := make(chan bool)
	cold()
	go worker(done)
	<-done
}
