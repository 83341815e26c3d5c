// Server prints its address, and serves until it is stopped.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
)

//go:noinline
func share(total, people int) (int, error) {
	if people == 0 {
		return 0, fmt.Errorf("cannot share %d among nobody", total)
	}
	return total / people, nil
}

func serve(w http.ResponseWriter, r *http.Request) {
	people, _ := strconv.Atoi(r.FormValue("people"))
	each, err := share(120, people)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprint(w, each)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(serve)))
}
