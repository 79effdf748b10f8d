package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// dollars is a flag's amount of money.
type dollars float64

func (d *dollars) Set(text string) error {
	amount, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err != nil || amount <= 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
		return errors.New("it must be an amount above 0, such as 2.50")
	}
	*d = dollars(amount)
	return nil
}

func (d *dollars) String() string { return strconv.FormatFloat(float64(*d), 'f', -1, 64) }
func (*dollars) Type() string     { return "dollars" }
