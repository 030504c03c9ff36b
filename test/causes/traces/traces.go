package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"time"
)

type order struct{ Stock, Price int }

//go:noinline
func reserve(o *order) error { return fmt.Errorf("%d", o.Stock) }

//go:noinline
func charge(o *order) error { return fmt.Errorf("%d", o.Price) }

//go:noinline
func firstItem(items []error, index int) error { return items[index] }

//go:noinline
func firstCoupon(coupons []error, index int) error { return coupons[index] }

func silentServer() error {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	defer listener.Close()
	connection, _ := net.Dial("tcp", listener.Addr().String())
	defer connection.Close()
	connection.SetReadDeadline(time.Now())
	_, err := connection.Read(make([]byte, 1))
	return err
}

func refused() error {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	listener.Close()
	_, err := net.Dial("tcp", listener.Addr().String())
	return err
}

func joined(id int, reasons ...string) error {
	var all []error
	for index := 0; index < len(reasons)+id%3; index++ {
		all = append(all, fmt.Errorf("item %d: %s", id+index, reasons[(id+index)%len(reasons)]))
	}
	return errors.Join(all...)
}

func decode(field string) error {
	var address struct{ Address1, Address2 string }
	return json.Unmarshal([]byte(`{"`+field+`": 5}`), &address)
}

func show(name string, work func(id int) error) {
	for _, id := range []int{7, 503, 90412} {
		done := make(chan bool)
		go func() {
			defer close(done)
			defer func() {
				if reason := recover(); reason != nil {
					fmt.Printf("=== %s\npanic: %v\n\n%s", name, reason, debug.Stack())
				}
			}()
			fmt.Printf("=== %s\n%v\n", name, fmt.Errorf("handle order %d: %w", id, work(id)))
		}()
		<-done
	}
}

func main() {
	show("nil in reserve", func(int) error { return reserve(nil) })
	show("nil in charge", func(int) error { return charge(nil) })
	show("no first item", func(id int) error { return firstItem(nil, id) })
	show("no first coupon", func(id int) error { return firstCoupon(nil, id) })
	show("a panic with a message", func(id int) error { panic(fmt.Sprintf("order %d has no items", id)) })
	show("a read that timed out", func(int) error { return silentServer() })
	show("a refused connection", func(int) error { return refused() })
	show("a missing file", func(id int) error { _, err := os.Open(fmt.Sprintf("/invoices/%d.pdf", id)); return err })
	show("not a number", func(id int) error { _, err := strconv.Atoi("abcdefgh"[id%5:]); return err })
	show("a duration", func(id int) error { return fmt.Errorf("gave up after %v", time.Duration(id*id)*time.Microsecond) })
	show("exit status 1", func(int) error { return exec.Command("sh", "-c", "exit 1").Run() })
	show("exit status 137", func(int) error { return exec.Command("sh", "-c", "exit 137").Run() })
	show("joined errors of one kind", func(id int) error { return fmt.Errorf("batch:\n%w", joined(id, "no stock")) })
	show("joined errors of two kinds", func(id int) error { return fmt.Errorf("batch:\n%w", joined(id, "no stock", "no price")) })
	show("Address1 of the wrong type", func(int) error { return decode("Address1") })
	show("Address2 of the wrong type", func(int) error { return decode("Address2") })
}
